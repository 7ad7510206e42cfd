"""A small traffic world with cameras, for the demo and for closed-loop tests."""
