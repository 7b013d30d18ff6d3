"""Put a correction into curves: among an animator's keys, on every frame, or in a layer."""
