"""The results of those functions."""
