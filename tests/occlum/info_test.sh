#!/bin/bash
# `nsgx info --occlum` on folders in Occlum's layout, filled with our own files.
# usage: info_test.sh NSGX OUR_ENCLAVE OUR_STATIC_APP PAL_WITHOUT_A_SEARCH_PATH
set -eu
nsgx=$1 enclave=$2 app=$3 lost_pal=$4
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export NSGX_STATE_DIR=$scratch/state NSGX_MONITOR=on-demand
occlum="$scratch/it's \$(false)"
mkdir -p "$occlum"/build/{bin,lib}
cd "$occlum"

# expect PATTERN...: each matches a line, or with a leading ! none does.
expect() {
    status=0
    output=$("$nsgx" info --occlum "$occlum" 2>&1) || status=$?
    for pattern; do
        wanted=yes found=no
        [[ $pattern != !* ]] || wanted=no
        ! grep -Eq -- "${pattern#!}" <<<"$output" || found=yes
        [ $found = $wanted ] || { printf 'expected %s in:\n%s\n' "$pattern" "$output"; exit 1; }
    done
    if grep -q 'It lacks nothing' <<<"$output"; then [ $status = 0 ]; else [ $status = 1 ]; fi
}

expect "is not Occlum's"
touch build/bin/occlum
expect 'LibOS +LACKING: .*is missing' 'PAL +LACKING' 'Image tool +LACKING' '!It lacks nothing'

cp "$BASH" build/lib/libocclum-libos.so.0.30.1
cp "$BASH" build/lib/libocclum-pal.so.0.30.1
echo text >build/lib/libsefs-cli.signed.so
expect 'Version +0.30.1, but only' 'LibOS +LACKING' 'PAL +LACKING: .*another SDK' 'LACKING: .*libsefs-cli.signed.so: '

rm build/lib/*
for name in libocclum-libos.so.0.29.7 libsefs-cli.signed.so occlum-protect-integrity.signed.so.0.29.7; do
    cp "$enclave" build/lib/$name
done
for name in bin/sefs-cli_sim bin/occlum-protect-integrity lib/libocclum-pal.so.0.29.7; do cp "$app" build/$name; done
expect 'Version +0.29.7$' 'LibOS +built with NestedSGX' '!(LibOS|PAL|tool|enclave|libraries) +LACKING'

cp "$lost_pal" build/lib/libocclum-pal.so.0.29.7
expect 'Its libraries +LACKING: libsgx_lost.so is not found' LD_RUN_PATH

cp "$app" build/lib/libocclum-pal.so.0.29.7
cp "$enclave" build/lib/libocclum-libos.signed.so
echo SIM >.sgx_mode
echo '{"metadata": {"pkru": 1}}' >Occlum.json
expect 'Occlum instance' 'LACKING: it demands protection keys' 'Enclave +debug'
echo '{"metadata": ' >Occlum.json
expect 'Occlum.json +LACKING: .*parse error'
echo '{"metadata": {"pkru": 2, "debuggable": false}}' >Occlum.json
expect 'Enclave +release' 'It lacks nothing'
