"""What really happened in a bag: the path driven, the objects and the map."""
