"""The model, its checkpoints, the back ends that run it, and its export."""
