"""Geometry: the surface, its loads, its sections, and moving values onto it."""
