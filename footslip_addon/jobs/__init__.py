"""The one way to start Blender or another Python, with progress, cancel and a watchdog."""
