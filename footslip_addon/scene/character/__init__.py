"""Mannequins, and the user's own meshes."""
