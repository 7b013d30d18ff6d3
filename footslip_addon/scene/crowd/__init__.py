"""Crowds and impostors as objects."""
