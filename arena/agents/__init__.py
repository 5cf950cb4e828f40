"""Agents: their definitions, how they are installed, and the sessions through which they are prompted."""
