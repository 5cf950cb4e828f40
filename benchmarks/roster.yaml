# Who plays a world that names no roster of its own.
agents:
  - agent: bot
    model: random
    count: 2
