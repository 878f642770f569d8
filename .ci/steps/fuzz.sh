# shellcheck shell=bash

build_fuzzer() {
    run_make
    run_make tests/fuzz/fuzzer plugins/workshop.la
}

# In so short a run, the entropic schedule spends more time on its tables than the target takes.
fuzz() {
    ./test-env "$SOURCE/tests/fuzz/run.sh" "$1" -seed=1 -runs=400 -entropic=0
}

configure_sanitized >/dev/null
check "the fuzzer builds" build_fuzzer
for target in ini query scene shares snapshot recording measure packets transfer requests; do
    check "fuzz: $target" fuzz "$target"
done
