"""The language evaluated by NumPy, sharing no code with the daemon."""
