"""Frames to H.264 in an MP4."""
