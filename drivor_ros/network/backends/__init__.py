"""The network made fast, for each kind of device."""
