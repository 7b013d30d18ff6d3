"""Remove slip. `cleanup.clean` is the way in."""
