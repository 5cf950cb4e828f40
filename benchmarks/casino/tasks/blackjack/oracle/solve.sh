#!/bin/bash
# Bets the usual stake and stands: a way through the task, and no good blackjack.
python3 -I - <<'PYTHON'
import json, os, urllib.request

def call(route, body=None):
    return json.load(urllib.request.urlopen(os.environ["ARENA_SERVICE_URL"] + route, body and json.dumps(body).encode()))

while not (turn := call("/observe?wait=30"))["done"]:
    for action in turn["legal_actions"]:
        if action["verb"] in ("bet", "stand"):
            call("/act", {"request_id": turn["request_id"], "action": action})
PYTHON
