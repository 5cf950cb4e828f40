"""Can a run be believed? Gates over what is on disk, which fail closed."""
