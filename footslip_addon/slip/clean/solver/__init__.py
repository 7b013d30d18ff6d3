"""Move the hips and legs so that the feet reach their goals."""
