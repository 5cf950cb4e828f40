"""The assistant. A seat gets this folder and nothing else, so it imports nothing of arena's."""
