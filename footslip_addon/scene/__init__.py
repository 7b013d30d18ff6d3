"""Blender scenes: armatures, mannequins, stages and cameras."""
