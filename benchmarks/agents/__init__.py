"""Real agent programs against the scripted model."""
