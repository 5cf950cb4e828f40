"""Each file makes one section of the report, or none where the jobs have nothing to show in it."""
