"""Export a study to JATOS, and import its results."""
