agents:
  - {agent: bot, model: optimal}
  - {agent: bot, model: cautious}
  - {agent: bot, model: random}
