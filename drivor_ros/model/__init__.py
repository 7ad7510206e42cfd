"""The network as trained, and its checkpoints."""
