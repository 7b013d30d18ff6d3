"""Build and render one clip of a study, inside Blender."""
