"""How fast worlds step in one process, and which reward teaches most."""
