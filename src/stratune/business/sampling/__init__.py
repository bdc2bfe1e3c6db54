"""Drawing a sample of businesses."""
