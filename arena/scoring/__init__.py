"""From standings and logs to rewards and skill."""
