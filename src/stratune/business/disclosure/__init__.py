"""What may be made public."""
