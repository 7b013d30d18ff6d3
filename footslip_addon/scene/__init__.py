"""Read and build Blender scenes. Needs bpy."""
