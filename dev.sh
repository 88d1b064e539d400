#!/usr/bin/env bash
# Builds, demonstrates and checks NestedSGX. Each command first installs the packages that it lacks.
set -euo pipefail
cd "$(dirname "$0")"

usage() {
    cat <<'TEXT'
usage: ./dev.sh COMMAND

  demo           build the SDK, then run the first samples on it
  build          build the SDK into build/sgxsdk
  test [ARG...]  build and run all tests; the arguments go to ctest, as in: ./dev.sh test -R Lending
  package        build the SDK, then a tarball and .deb files of it, into build/packages
  lint           clang-format, clang-tidy, shellcheck and the Python, Go and Rust checks
  fuzz [NAME] [SECONDS]
                 run each fuzzer in tests/fuzz, or that one, for 600 seconds or that long. What they learn stays
                 in build/fuzz/corpus. An input that finds a fault belongs in tests/fuzz/corpus/NAME
  bench [NAME...] [--runs N]
                 run every benchmark in bench/, or those, three times; JSON and a plot go to build/results.
                 With SGX_SDK set to another SDK, `calls` measures that one too (SGX_MODE=SIM, or HW)

CC and CXX choose the compiler, and NSGX_BUILD_DIR another folder than build.
TEXT
}

build_packages=(g++ cmake ninja-build pkg-config python3 musl-dev libc++-dev libc++abi-dev
    libbearssl-dev libssl-dev libcli11-dev libfmt-dev libpugixml-dev nlohmann-json3-dev libseccomp-dev libdw-dev
    libcurl4-openssl-dev libprotobuf-dev protobuf-compiler libsqlite3-dev libtss2-dev)
test_packages=(libgtest-dev libgmock-dev make clang lld openssl python3-cryptography-vectors swtpm tpm2-tools)
test_packages+=(autoconf curl strace gdb valgrind libclang-rt-dev llvm)
command -v perf >/dev/null || ! grep -qsx ID=debian /etc/os-release || test_packages+=(linux-perf)
command -v go >/dev/null || test_packages+=(golang-go)
command -v ld.gold >/dev/null || test_packages+=(binutils-gold)
command -v systemd-socket-activate >/dev/null || test_packages+=(systemd)
# Where protection keys are missing, or the kernel is too old for compartments, their tests run in an emulator.
has_keys() { grep -qw ospke /proc/cpuinfo && printf '%s\n' 6.12 "$(uname -r)" | sort -CV; }
has_keys || test_packages+=(qemu-system-x86 busybox-static)
packaging_packages=(dpkg-dev fakeroot)
test_packages+=("${packaging_packages[@]}" groff-base)
lint_packages=(clang-format shellcheck mypy flake8)

out=$(realpath -m "${NSGX_BUILD_DIR:-build}")
sdk=$out/sgxsdk

step() { printf '\n== %s\n' "$*"; }

install() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. It is up to you to have what they call: $*"
        return
    fi
    local package missing=() sudo=()
    for package in "$@"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    step "Installing missing packages: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || { echo "As root, run: apt-get install ${missing[*]}" >&2 && exit 1; }
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

rust_needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' rust/Cargo.toml)

has_rust() {
    { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1 &&
        printf '%s\n' "$rust_needed" "$(cargo --version | cut -d' ' -f2)" | sort -CV
}

# For the tests and benchmarks of rust/. The SDK itself needs no Rust.
install_rust() {
    PATH=$PATH:$HOME/.cargo/bin
    if ! has_rust && grep -qsx ID=debian /etc/os-release; then
        install rustc-web cargo-web rustfmt-web rust-web-clippy
        # Ahead of any older toolchain, and of nothing else.
        mkdir -p "$out/rust-tools"
        ln -sf /usr/bin/{cargo,cargo-clippy,cargo-fmt,clippy-driver,rustc,rustdoc,rustfmt} "$out/rust-tools"
        PATH=$out/rust-tools:$PATH
    fi
    has_rust || echo "To check rust/, install Rust $rust_needed or newer with clippy and rustfmt, as by rustup" >&2
}

# configure SOURCE FOLDER [OPTION...]
configure() {
    cmake -S "$1" -B "$2" -G Ninja --log-level=NOTICE -Wno-dev "${@:3}" | { grep -v '^-- ' || true; }
}

# build_sdk [OPTION...]
build_sdk() {
    install "${build_packages[@]}"
    step "Building the SDK into $sdk"
    configure . "$out" "$@"
    cmake --build "$out"
}

# build_on_sdk SOURCE FOLDER [OPTION...]: a project that knows only the finished SDK.
build_on_sdk() {
    step "Building $1 on the SDK"
    configure "$1" "$out/$2" "-DCMAKE_PREFIX_PATH=$sdk" "${@:3}"
    cmake --build "$out/$2"
}

# configure_sanitized FOLDER [OPTION...]: the unit tests and fuzzers, which only Clang builds.
configure_sanitized() {
    configure . "$out/$1" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DNSGX_SANITIZE=ON "${@:2}"
}

build_all() {
    install "${build_packages[@]}" "${test_packages[@]}"
    install_rust
    build_sdk -DNSGX_UNIT_TESTS=OFF -DNSGX_WERROR=ON
    step "Building the unit tests and fuzzers under ASan and UBSan"
    configure_sanitized sanitized -DNSGX_WERROR=ON "-DNSGX_VERIFY_PROGRAM=$sdk/bin/nsgx-verify"
    cmake --build "$out/sanitized" --target host_tests
    build_on_sdk tests sdk-tests -DNSGX_WERROR=ON
}

run_demo() {
    build_sdk
    for sample in hello sqlite remote-attestation; do
        build_on_sdk "samples/$sample" "demo/$sample" -DCMAKE_BUILD_TYPE=RelWithDebInfo
    done
    step "nsgx info"
    "$sdk/bin/nsgx" info
    step "An ECALL, an OCALL, and the app's attempt to read the enclave"
    "$out/demo/hello/hello"
    step "Debian's SQLite, inside an enclave"
    tee /dev/stderr <<'SQL' | "$out/demo/sqlite/sqlite"
CREATE TABLE pay(name, salary);
INSERT INTO pay VALUES ('Ada', 120), ('Grace', 135), ('Edsger', 90);
SELECT count(*), avg(salary) FROM pay;
SQL
    demo_attestation
}

demo_attestation() {
    local folder=$out/demo/remote-attestation challenge="challenge $RANDOM" mrenclave digest
    step "A quote that answers a challenge, and a relying party's checks of it"
    NSGX_ROOT=simulated "$folder/prover" "$challenge" "$folder/quote.bin"
    mrenclave=$("$sdk/bin/x64/sgx_sign" dump -enclave "$folder/prover_enclave.signed.so" -dumpfile /dev/null -print-mrenclave)
    digest=$(printf %s "$challenge" | sha256sum)
    "$sdk/bin/nsgx-verify" quote "$folder/quote.bin" --allow-simulated --mrenclave "${mrenclave##* }" \
        --report-data "${digest%% *}"
}

make_packages() {
    install "${build_packages[@]}" "${packaging_packages[@]}"
    build_sdk
    step "Packing the SDK"
    rm -rf "$out/packages"
    umask 022
    # Or the tarball would give its files to whoever has the builder's number on the machine that unpacks it.
    fakeroot cpack --config "$out/CPackConfig.cmake" -G TGZ
    cpack --config "$out/CPackConfig.cmake" -G DEB
    rm -r "$out/packages/_CPack_Packages"
    step "Packages"
    ls "$out"/packages/*
}

run_tests() {
    build_all
    has_keys || tests/emulator/fetch_kernel.sh "$out/guest-kernel" || echo "The tests of protection keys will be skipped" >&2
    step "Unit tests, and the fuzzers' corpus"
    ctest --test-dir "$out/sanitized" -j "$(nproc)" --output-on-failure "$@"
    step "Tests of the SDK"
    # Many of them wait for part of their time.
    ctest --test-dir "$out/sdk-tests" -j "$(($(nproc) + 1))" --output-on-failure "$@"
}

run_fuzzers() {
    local names=() seconds=600 word name corpus
    for word in "$@"; do
        if [[ $word =~ ^[1-9][0-9]*$ ]]; then
            seconds=$word
        elif [[ $word =~ ^[a-z_]+$ && -d tests/fuzz/corpus/$word ]]; then
            names+=("$word")
        else
            echo "There is no fuzzer $word; see tests/fuzz/corpus/" >&2 && exit 2
        fi
    done
    ((${#names[@]})) || mapfile -t names < <(ls tests/fuzz/corpus)
    install "${build_packages[@]}" "${test_packages[@]}"
    configure_sanitized fuzz -DNSGX_FUZZ=ON
    cmake --build "$out/fuzz" --target "${names[@]/#/fuzz_}"
    for name in "${names[@]}"; do
        step "Fuzzing $name for $seconds seconds"
        corpus=$out/fuzz/corpus/$name
        mkdir -p "$corpus"
        "$out/fuzz/tests/fuzz/fuzz_$name" "--seeds=$corpus" "-max_total_time=$seconds" -timeout=300 -max_len=50000 \
            -close_fd_mask=2 -print_funcs=0 -print_final_stats=1 "-artifact_prefix=$out/fuzz/$name-" \
            "$corpus" "tests/fuzz/corpus/$name"
    done
}

# tracked PATTERN...: matching files, committed or not, each ended by a NUL.
tracked() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

run_lint() {
    install "${lint_packages[@]}"
    # Version 22 takes a third of the time of older ones.
    if apt-cache show clang-tidy-22 >/dev/null 2>&1; then install clang-tidy-22; else install clang-tidy; fi
    build_all
    step "clang-format"
    tracked '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format --dry-run --Werror
    step "shellcheck"
    tracked '*.sh' .ci/run cmake/package/environment 'cmake/install/debian/p*' | xargs -0 shellcheck
    step "flake8 and mypy"
    tracked '*.py' | xargs -0 /usr/bin/flake8 --max-line-length 120 --extend-ignore E203
    tracked '*.py' ':!tests' | xargs -0 /usr/bin/mypy --strict --cache-dir "$out/mypy"
    step "gofmt and go vet"
    tracked '*.go' | xargs -0 gofmt -d | awk '{ print } END { exit NR > 0 }'
    cmake --build "$out/sdk-tests" --target hosts_go_vet
    step "rustfmt and clippy"
    cmake --build "$out/sdk-tests" --target rust_lint
    step "clang-tidy"
    python3 cmake/tidy.py "$out" "$out/sdk-tests" "$out/sanitized"
}

run_benchmarks() {
    local names=() peer='' list
    while (($#)) && [[ $1 != -* ]]; do
        [[ -f bench/$1/CMakeLists.txt ]] || { echo "There is no benchmark $1; see bench/" >&2 && exit 2; }
        names+=("$1")
        shift
    done
    if ((${#names[@]} == 0)); then
        for list in bench/*/CMakeLists.txt; do names+=("$(basename "$(dirname "$list")")"); done
    fi
    if [[ -n ${SGX_SDK:-} && $(realpath -m "$SGX_SDK") != "$sdk" ]]; then
        peer=$(realpath -m "$SGX_SDK")
        [[ -x $peer/bin/x64/sgx_edger8r ]] || { echo "SGX_SDK is no SDK: $peer has no bin/x64/sgx_edger8r" >&2 && exit 2; }
    fi
    [[ " ${names[*]} " != *" rust "* ]] || install_rust
    build_sdk
    build_on_sdk bench benchmarks "-DNSGX_BENCHMARKS=$(IFS=';' && echo "${names[*]}")" "-DPEER_SDK=$peer" \
        "-DPEER_MODE=${SGX_MODE:-SIM}"
    step "Measuring"
    python3 -B bench/suite/run.py "$out/benchmarks" "${names[@]}" --out "$out/results" ${peer:+--peer "$peer"} "$@"
    python3 -B bench/suite/plot.py "$out/results" "$out/results/plot.svg"
}

case ${1:-} in
demo) run_demo ;;
build) build_sdk ;;
test) run_tests "${@:2}" ;;
package) make_packages ;;
fuzz) run_fuzzers "${@:2}" ;;
lint) run_lint ;;
bench) run_benchmarks "${@:2}" ;;
help | -h | --help) usage ;;
*) usage >&2 && exit 2 ;;
esac
