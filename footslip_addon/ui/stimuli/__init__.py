"""Panels and operators for the stage, cloth, crowds, matches and rendering."""
