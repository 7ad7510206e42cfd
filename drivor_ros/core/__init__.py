"""Types, geometry, stamps, problems and files: what every other package uses."""
