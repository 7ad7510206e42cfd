"""H.264 and H.265 cameras."""
