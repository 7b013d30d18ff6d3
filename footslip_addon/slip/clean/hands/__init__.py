"""Hands, knees and elbows in a cleanup."""
