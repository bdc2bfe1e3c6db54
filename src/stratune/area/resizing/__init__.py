"""Cutting and expanding a sample of PSUs that is in the field."""
