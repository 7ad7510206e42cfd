"""What is around the car: objects, maps and routes; its own motion, and its collisions."""
