"""Operators for the stage, cloth, crowds, matches and rendering."""
