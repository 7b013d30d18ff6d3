"""Thresholds: tests against chance, false alarms, fitted curves and runs of limits."""
