"""A release for the public."""
