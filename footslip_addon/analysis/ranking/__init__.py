"""Ranking methods by paired comparisons."""
