"""Foot slip: contacts, measures, injection and cleanup. Needs numpy only."""
