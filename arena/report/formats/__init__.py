"""Each file writes the sections in one format, and keeps all text in them from becoming markup."""
