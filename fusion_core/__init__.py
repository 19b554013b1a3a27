"""Fuse CFD, measured pressure and balance loads into one field with an uncertainty."""
