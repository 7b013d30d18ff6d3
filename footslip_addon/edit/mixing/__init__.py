"""Blend and join. Both play clips in step, and mix their poses and root paths."""
