"""Armatures to and from clips."""
