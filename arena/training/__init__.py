"""Worlds stepped in the caller's process, and exact values of policies, for training."""
