"""The floor, the light and the cameras."""
