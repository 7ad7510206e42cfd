"""Wires inputs, network and planning together, for every front end. It reads no clock."""
