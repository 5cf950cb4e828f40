"""One file a format of `arena export`. Each has `write(log, out)`, which returns how many of its `UNIT` it wrote."""
