"""Where a crowd stands, and the layout of an impostor's atlas."""
