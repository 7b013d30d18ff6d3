"""The background Blender that reads, writes and converts files for `formats/blend/`."""
