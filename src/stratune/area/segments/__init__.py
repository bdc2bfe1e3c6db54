"""The second stage: segments within the selected PSUs, and households within those."""
