"""Serve a study to a browser."""
