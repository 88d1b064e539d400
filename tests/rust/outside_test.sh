#!/usr/bin/env bash
# outside_test.sh CARGO SDK WORKSPACE: builds project/ outside the checkout, with the crates from a git URL.
set -euo pipefail
cargo=$1 sdk=$2 workspace=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "$*" >&2 && exit 1; }

# A repository of its own, so that what is tested is the working tree.
mkdir "$scratch/repository"
tar -C "$workspace/.." --exclude=target -c rust | tar -C "$scratch/repository" -x
git -C "$scratch/repository" init -q
git -C "$scratch/repository" add .
git -C "$scratch/repository" -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm crates

cp -r "$(dirname "$0")/project" "$scratch/a project"
cd "$scratch/a project"
sed -i "s|@URL@|file://$scratch/repository|" Cargo.toml
unset SGX_SDK LD_LIBRARY_PATH CARGO_TARGET_DIR
export CARGO_HOME=$scratch/cargo NSGX_STATE_DIR=$scratch/state NSGX_MONITOR=on-demand

SGX_SDK=/usr "$cargo" build 2>log && fail "it built without an SDK"
grep -q 'SGX_SDK is /usr, which has no' log || fail "$(cat log)"

export PATH=$sdk/bin:$PATH
[[ $("$cargo" run --quiet) == 3 ]] || fail "the enclave did not count three words"

"$cargo" build 2>log
grep -q Compiling log && fail "an unchanged project was built again: $(cat log)"

sed -i 's/split_whitespace/chars/' enclave/src/lib.rs
"$cargo" build --quiet
[[ $(env PATH= target/debug/counter) == 13 ]] || fail "a change to the enclave did not reach the app"

echo 'not Rust' >>enclave/src/lib.rs
"$cargo" build 2>log && fail "a broken enclave built"
grep -q 'enclave/src/lib.rs' log || fail "$(cat log)"
