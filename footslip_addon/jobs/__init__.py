"""The one way to start Blender or another Python, with progress and cancelling."""
