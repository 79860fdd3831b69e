"""The researcher's bench: files in, and hit rates and figures out."""
