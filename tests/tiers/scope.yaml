# Which cells a change needs. A cell is an agent on a sandbox, a drive and a benchmark.
max_cells: 120
max_concurrency: 4

# Every axis that a rule leaves out has this value. `reference` is the agent that `arena agents new` writes.
baseline: {agents: [reference], sandboxes: [local], drives: [auto-loop], benchmarks: [casino]}

# A change to one of these files adds that agent, sandbox or benchmark beside the baseline.
agents:
  reference: [arena/authoring/template/*]
  llm: [arena/agents/builtin/llm.toml, arena/agents/llm/*, arena/agents/builtin/player.py]
  claude-agent-acp: [arena/agents/builtin/claude-agent-acp.toml]
  codex-acp: [arena/agents/builtin/codex-acp.toml]
  deepagents: [arena/agents/builtin/deepagents.toml, arena/agents/builtin/shims/deep_agents.py]
  gemini: [arena/agents/builtin/gemini.toml]
  mini-swe: [arena/agents/builtin/mini-swe.toml, arena/agents/builtin/shims/mini_swe.py]
  opencode: [arena/agents/builtin/opencode.toml]
  openhands: [arena/agents/builtin/openhands.toml]
  pi-acp: [arena/agents/builtin/pi-acp.toml]
  qwen-code: [arena/agents/builtin/qwen-code.toml]
sandboxes:
  local: [arena/sandbox/backends/local.py, arena/sandbox/folders.py]
  none: [arena/sandbox/backends/none.py, arena/sandbox/folders.py]
  docker: [arena/sandbox/backends/docker.py, arena/sandbox/container.py, arena/sandbox/image*]
  daytona: [arena/sandbox/backends/daytona.py, arena/sandbox/container.py, arena/sandbox/image*]
benchmarks:
  casino: [services/worlds/casino/*, benchmarks/casino/*]
  casino-house: [services/worlds/casino/*, benchmarks/casino_house/*]
  casino-tournament: [services/worlds/casino/*, benchmarks/casino_tournament/*]
  market: [services/worlds/market/*, benchmarks/market/*]
  medical-assistant: [benchmarks/medical_assistant/*]
  openspiel: [services/worlds/adapters/*]
  textarena: [services/worlds/adapters/*]
  rock-paper-scissors: [services/worlds/rock_paper_scissors.py]
  werewolf: [services/worlds/werewolf/*, benchmarks/werewolf/*]
  workroom: [arena/world/workroom.py, arena/tasks/*]

# What exists and is no value of an axis, and why.
elsewhere:
  bot: it sits on every floor of a world
  human: it needs a terminal; tests/viewer plays it
  medical-assistant: it plays its own benchmark
  oracle: it calls no model; tests/test_tasks.py plays it

# Wider rules. L3 takes `full`, in which `all` stands for a whole axis.
rules:
  - paths: [arena/agents/*.py, arena/model_apis/*, arena/plan/provider.py, services/proxy/*, actors/proxy.py]
    cells: {agents: [reference, llm, claude-agent-acp, codex-acp, gemini]}
  - paths: [arena/sandbox/*, arena/runner/prepare.py]
    cells: {sandboxes: [all], benchmarks: [casino, workroom]}
  - paths: [actors/*, services/turn_server/*, arena/world/*, benchmarks/prompts.toml]
    cells: {drives: [all], benchmarks: [all]}
  - paths: [arena/*, services/*, benchmarks/*, tests/tiers/*, pyproject.toml, requirements.txt]
    cells: {benchmarks: [casino, workroom]}

# What `--scope` may name, in place of the diff.
scopes:
  smoke: [{agents: [reference, llm]}]
  tasks: [{benchmarks: [workroom]}]
  benchmarks: [{benchmarks: [all]}]
  full:
    # Only our own agents ever run with no isolation.
    - {agents: [all], sandboxes: &walled [local, docker, daytona]}
    - {agents: [claude-agent-acp], sandboxes: *walled, drives: [all]}
    - {agents: [reference, llm], sandboxes: [all], drives: [all]}
    - {benchmarks: [all], sandboxes: *walled, drives: [all]}

# A change to nothing but these needs no tier at all.
inert: [LICENSE, docs/images/*, .gitignore]
