"""Map files: GeoJSON and Lanelet2."""
