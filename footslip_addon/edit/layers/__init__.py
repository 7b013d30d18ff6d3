"""Edits that lay a change over every frame of a motion, and keep its timing and footprints."""
