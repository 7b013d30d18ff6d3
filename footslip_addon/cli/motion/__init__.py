"""The commands that write motion."""
