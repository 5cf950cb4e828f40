"""A seat's LLM proxy: it holds the key, passes calls through and records them."""
