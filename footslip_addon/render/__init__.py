"""Frames and video. Renders run in a Blender process of their own."""
