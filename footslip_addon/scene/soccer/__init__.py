"""The pitch and the players."""
