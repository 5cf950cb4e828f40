"""What a casino's logs say of how each agent plays."""
