"""What a background Blender runs for each kind of render."""
