"""ACP servers for agents that have none. They run in the agent's sandbox, on the agent's own Python."""
