"""Soccer players animated from 2D tracks, after Oesker, Hecht and Jung (2000)."""
