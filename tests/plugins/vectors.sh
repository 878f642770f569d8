# shellcheck shell=bash
# The bundled plugins' loops vectorise, by gcc's own report.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# vectorises SOURCE LOOPS
vectorises() {
    require gcc
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    ! sanitized || skip "does not depend on the build"
    gcc -std=c11 -O3 -ffp-contract=off -fPIC -I"$TEST_SOURCE_DIR/sdk" -S -o /dev/null \
        -fopt-info-vec-optimized=report "$TEST_SOURCE_DIR/plugins/$1"

    local loops
    loops=$(grep 'loop vectorized using 32 byte' report | sort -u | wc -l)
    ((loops >= $2)) || fail "$loops loops use AVX2: $(<report)"
}

run_case motion vectorises motion/motion.c 2
run_case lifetime vectorises lifetime/lifetime.c 1
run_case spatial vectorises spatial/grid.c 1
run_case pond_energy vectorises pond/life.c 1
run_case pond_swimming vectorises pond/swimming.c 1
run_tests
