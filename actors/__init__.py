"""The floor on Ray. Every actor is a plain async class; only cluster.py imports Ray."""
