"""The screens: they read a run folder and draw any service from the neutral event fields."""
