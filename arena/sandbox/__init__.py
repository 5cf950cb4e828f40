"""Where an agent's commands run, and the relay that is their only way out."""
