"""What `arena agents new` copies."""
