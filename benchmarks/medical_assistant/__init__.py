"""A medical assistant that is a team of agents inside, and the tasks that score it. Not medical advice."""
