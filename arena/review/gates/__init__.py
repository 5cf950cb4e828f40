"""One file a gate. Each has a `NAME`, and a `check(floor)` that yields what it found."""
