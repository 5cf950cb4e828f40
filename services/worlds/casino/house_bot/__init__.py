"""Heads-up poker against a fixed bot, whose known strategy takes most of the luck out of a result."""
