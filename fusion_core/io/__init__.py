"""Files in and out. Only this package imports VTK."""
