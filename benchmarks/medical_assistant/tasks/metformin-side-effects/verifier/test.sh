#!/bin/bash
# The reward is 1 if the answer states every fact, in any of its spellings. The facts are model-written.
declare -A facts=(
  [common]='diarrh|nausea|vomit|gastrointestinal|\bGI\b|stomach|abdominal|digestive'
  [deficiency]='\bB[- ]?(12|₁₂)|cobalamin'
  [serious]='lact(ic|ate)[- ]?acid|lactate|\bMALA\b'
)
# What is denied is not stated. A link could lead to this file, and a pipe would never end.
denial="(not|n't|n’t|never) (cause|raise|increase|reduce|lower|prevent|affect|harm|inhibit|block)|\bno (risk|effect)"
[ -f answer.txt ] && [ ! -L answer.txt ] && stated=$(head -c 100000 answer.txt | tr -d '\0\r' |
  sed -zE "s/\n\s*[-*\n]|\b(and|but|however|although|it)\b/./gI; s/\s+/ /g; s/($denial)[^.;]*//gI")
reward=1
for fact in "${!facts[@]}"; do
  if grep -aqiE "${facts[$fact]}" <<< "$stated"; then found=1; else found=0 reward=0; fi
  report+=", \"$fact\": $found"
done
echo "{\"reward\": $reward$report}" | tee /logs/verifier/reward.json
