"""From answers to thresholds, tests and a report. Needs the `analysis` extra."""
