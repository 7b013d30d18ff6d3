"""Bake cloth with Blender's solver."""
