"""Skeletons, clips, rotations, BVH and generated motion. Needs numpy only."""
