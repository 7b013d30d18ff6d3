"""Edits of a whole motion, each of which ends with planted feet."""
