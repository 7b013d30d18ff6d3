"""Find the legs, the floor, and when each foot is planted."""
