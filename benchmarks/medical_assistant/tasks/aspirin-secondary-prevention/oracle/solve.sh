#!/bin/bash
cat > answer.txt <<'ANSWER'
Aspirin lowers the risk of another heart attack or stroke by inhibiting platelets. The usual dose is 75 to 100 mg
a day. Its main harm is bleeding.
ANSWER
