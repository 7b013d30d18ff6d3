"""What a study shows, as arrays and settings. `scene` builds it in Blender."""
