""".blend files, and conversion between scene formats, through one background Blender."""
