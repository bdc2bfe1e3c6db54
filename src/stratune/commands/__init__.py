"""What every command shares: its settings, its result, and the way from one to the other."""
