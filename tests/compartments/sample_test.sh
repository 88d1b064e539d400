#!/bin/sh
# sample_test.sh PROGRAM: what samples/key-and-parser must say.
set -eu
output=$("$1" 2>&1) || echo "It ended with status $?"
echo "$output"
expect() { echo "$output" | sed -n "$1p" | grep -q "$2"; }
expect 1 '^Signed "pay Ada 10", and the signature is good'
expect 2 '^Refused: compartment parser was stopped: it tried to read memory of compartment vault, at 0x'
expect 3 '^Signed "pay Grace 20", and the signature is good'
echo "passed the sample"
