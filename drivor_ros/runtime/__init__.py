"""The network made fast."""
