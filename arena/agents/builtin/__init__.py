"""The agents that we ship: one manifest each, and the code of those that live inside the seat's actor."""
