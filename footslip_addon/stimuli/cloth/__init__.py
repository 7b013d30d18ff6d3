"""Garment patterns, the scale of fabrics, and how drape is compared."""
