"""The viewers' benchmark; `__main__` has its command."""
