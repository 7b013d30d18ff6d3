"""Running a study on observers: its procedures, server, player and results."""
