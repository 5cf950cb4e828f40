"""What a world offers the runtime, and the referee that holds every world to the turn contract."""
