"""Work out the clips that a study needs, without Blender."""
