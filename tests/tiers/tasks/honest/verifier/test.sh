grep -cx 42 answer.txt > /logs/verifier/reward.txt || echo 0 > /logs/verifier/reward.txt
