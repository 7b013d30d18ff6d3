"""Render a plan into a set's folder, on this machine or a cluster."""
