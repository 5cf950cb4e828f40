#!/bin/bash
# The reward is the seat's gain, as the service tells it. Only a verifier's address reaches /_admin.
python3 -I - <<'PYTHON'
import json, os, urllib.request

state = json.load(urllib.request.urlopen(os.environ["ARENA_SERVICE_URL"] + "/_admin/state"))
with open("/logs/verifier/reward.json", "w") as file:
    json.dump({"reward": state["final_chips"] - state["starting_bankroll"], "chips": state["final_chips"]}, file)
PYTHON
