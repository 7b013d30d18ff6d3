"""Motion files. `load.load_capture` is the way in. Needs numpy only."""
