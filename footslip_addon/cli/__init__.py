"""The footslip command: argument parsing and printing."""
