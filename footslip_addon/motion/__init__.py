"""Skeletons, clips, rotations, filters and IK. Needs numpy only."""
