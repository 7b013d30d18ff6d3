"""Take a walk onto a surface that is not level: slopes, stairs and rough ground."""
