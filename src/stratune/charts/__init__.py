"""Charts and pages. They draw what they are handed and compute no statistics."""
