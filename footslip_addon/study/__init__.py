"""Studies: their files, the plan of clips, and the workers that render it."""
