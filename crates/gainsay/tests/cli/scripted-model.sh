#!/bin/sh
# Plays the model. It keeps each request in "$1/calls", and prints the first of these that exists
# in "$1": ROLE-STEP.N for the role's Nth such call, ROLE-STEP, STEP. One that ends in .sh is run.
set -eu
script=$1
name=$GAINSAY_ROLE-$GAINSAY_STEP
number=1
until mkdir "$script/calls/$name.$number" 2>/dev/null; do number=$((number + 1)); done
cp "$GAINSAY_REQUEST" "$script/calls/$name.$number/request.json"

for answer in "$name.$number" "$name" "$GAINSAY_STEP"; do
    if [ -f "$script/$answer.sh" ]; then exec sh "$script/$answer.sh"; fi
    if [ -f "$script/$answer" ]; then exec cat "$script/$answer"; fi
done
echo '{"findings": [], "responses": [], "reproduction": null, "probes": []}'
