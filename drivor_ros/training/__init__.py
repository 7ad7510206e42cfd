"""Training from bags, on Lightning."""
