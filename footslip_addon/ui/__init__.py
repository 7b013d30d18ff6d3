"""Operators and the Footslip sidebar tab."""
