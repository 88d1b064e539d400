#!/bin/sh
# messages_test.sh HOUSE_TEST HOUSE CLONEABLE_ENCLAVE: what the user is told of a stop, and of a refusal.
set -u
failed=0

# expect NAME STATUS COUNT WORDS COMMAND...: it ends with that status, and that many lines have the words.
expect() {
    name=$1 wanted="$2 $3" words=$4
    shift 4
    output=$("$@" 2>&1)
    if [ "$? $(echo "$output" | grep -c "$words")" = "$wanted" ]; then
        echo "passed $name"
    else
        printf '%s\nFAILED %s\n' "$output" "$name"
        failed=1
    fi
}

report='compartment intruder was stopped: it tried to read memory outside the enclave, at 0x'
expect a_debug_enclave_prints_the_report 0 1 "$report" "$1" "$2" debug
expect no_other_does 0 0 'was stopped' "$1" "$2" release
expect a_cloneable_one_is_refused 1 1 'has compartments, so it cannot be cloneable' "$1" "$3" release

# Cells inherit the personality from their monitor, so this needs a new one.
if setarch --mmap-page-zero grep -q '^00000000-' /proc/self/maps; then
    expect page_zero_is_refused 1 1 'compartments with page 0 mapped' \
        env NSGX_STATE_DIR="$NSGX_STATE_DIR/page-zero" setarch --mmap-page-zero "$1" "$2" release
else
    echo "skipped page_zero_is_refused: this user cannot map page 0"
fi
exit $failed
