"""Whether rankings can be believed, by simulation on fixed seeds."""
