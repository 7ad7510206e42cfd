"""From Proposals to a Plan. NumPy only; nothing here reads a clock."""
