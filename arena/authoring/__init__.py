"""For those who bring an agent: a scaffold, a check, and a proof that the floor does not change it."""
