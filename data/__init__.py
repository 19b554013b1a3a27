"""The data that the book reads, and the scripts that make it."""
