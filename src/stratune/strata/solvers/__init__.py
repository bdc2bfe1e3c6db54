"""The ways to find a partition."""
