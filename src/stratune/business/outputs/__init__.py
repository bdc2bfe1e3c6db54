"""The tables of an estimate."""
