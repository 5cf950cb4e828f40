"""Scripts that run inside sandboxes, on Python 3.8 or later and its standard library alone."""
