"""Change one step or a range of frames, and nothing outside it."""
