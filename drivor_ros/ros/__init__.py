"""The node, and its outgoing messages."""
