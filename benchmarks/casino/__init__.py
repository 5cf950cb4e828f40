"""The casino benchmark: its prompts and rosters, and the measurements behind docs/scoring.md."""
