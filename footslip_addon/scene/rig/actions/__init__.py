"""Cleaned actions and their originals, across the whole file."""
