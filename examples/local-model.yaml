# llama-server -m MODEL.gguf --port 8080 --jinja
agents:
  - agent: llm
    model: smollm2
    api_base: http://127.0.0.1:8080/v1
    logprobs: true
  - agent: bot
    model: optimal
