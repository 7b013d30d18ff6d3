"""The mannequin's body."""
