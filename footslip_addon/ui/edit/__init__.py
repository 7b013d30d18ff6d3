"""The Edit panels and operators."""
