"""A stand-in for a model provider, on loopback: for tests, for checking agents, and for trying arena with no key."""
