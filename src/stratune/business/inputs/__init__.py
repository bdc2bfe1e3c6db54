"""Reading and checking a business survey's files."""
