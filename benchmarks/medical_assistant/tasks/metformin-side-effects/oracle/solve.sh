#!/bin/bash
cat > answer.txt <<'ANSWER'
Metformin commonly causes diarrhoea and nausea. Long use can lower vitamin B12. Lactic acidosis is rare but serious.
ANSWER
