"""Turns settings into a plan with every name resolved, so that bad input is found before anything starts."""
