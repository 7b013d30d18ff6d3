"""Analyze, Inject and Clean, with the footprints and the Timeline's bars."""
