"""The root: its travel, its recovery from the feet, and cycles on the spot."""
