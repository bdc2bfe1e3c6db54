"""The public functions of business surveys."""
