"""An ACP agent that takes no time to think."""
