"""Psychometric functions, intervals and tests, on plain arrays."""
