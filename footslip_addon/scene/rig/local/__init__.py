"""Fix one step or a range of frames of an armature."""
