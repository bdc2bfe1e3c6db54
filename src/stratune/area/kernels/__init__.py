"""The compiled parts of the draws. They are imported on first use, since loading them takes a while."""
