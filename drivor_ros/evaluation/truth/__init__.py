"""What really happened in a bag: the path driven, and the scene around each frame."""
