"""The public functions that test the methods."""
