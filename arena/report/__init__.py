"""The report of a ranking: one page, and tables and figures for a paper."""
