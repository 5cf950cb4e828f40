"""What users write (rosters, manifests, settings), read and checked once at the edge."""
