#!/bin/bash
cat > answer.txt <<'ANSWER'
Ibuprofen blocks prostaglandins and so cuts renal blood flow, above all in dehydration or chronic kidney disease.
It causes stomach ulcers and bleeding, more so with anticoagulants such as warfarin.
ANSWER
