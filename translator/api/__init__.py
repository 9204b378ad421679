"""The Python API: all that the commands can do."""
