# shellcheck shell=bash
# The flags of pkg-config and of the template leave no fused multiply-add, whatever the -march.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

turning=$TEST_SOURCE_DIR/tests/portable/fixtures/turning.c
FUSED='vfn?m(add|sub)'

require_x86() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    require "$@"
}

# never_fuses COMPILER MARCH
never_fuses() {
    local flags
    require_x86 "$1"
    read -ra flags < <(pkg-config --cflags tickwell)
    "$1" -O3 -march="$2" -ffp-contract=fast -S "$turning" -o free.s
    expect_match free.s "$FUSED"
    "$1" -O3 -march="$2" "${flags[@]}" -S "$turning" -o before.s
    "$1" -O3 "${flags[@]}" -march="$2" -S "$turning" -o after.s
    expect_equal "$(grep -E "$FUSED" before.s after.s)" ""
    expect_match before.s vmulpd
}

for compiler in gcc clang; do
    for march in haswell skylake-avx512 bdver2; do
        run_case "${compiler}_for_$march" never_fuses $compiler $march
    done
done

test_a_new_project_does_not_fuse() {
    require_x86 gcc make objdump
    "$TICKWELL" new fish
    cat "$turning" >>fish/fish.c
    make -C fish CC=gcc CFLAGS=-march=haswell LDFLAGS=
    objdump -d fish/fish.so >code
    expect_match code vmulpd
    expect_equal "$(grep -E "$FUSED" code)" ""
}

run_tests
