"""The operators of the Edit panel."""
