"""Reading and checking the files of a design."""
