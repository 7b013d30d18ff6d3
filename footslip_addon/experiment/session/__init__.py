"""One participant's trials: their order, and the procedures that choose levels."""
