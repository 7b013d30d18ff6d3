"""Legs, contacts, slip measures, injection and cleanup. Needs numpy only."""
