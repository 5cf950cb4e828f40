# Six built-in bots: what `arena run casino` seats.
agents:
  - agent: bot
    model: optimal
    count: 2
  - agent: bot
    model: cautious
  - agent: bot
    model: reckless
  - agent: bot
    model: random
    count: 2
