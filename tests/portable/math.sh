# shellcheck shell=bash
# <tickwell/math.h> is accurate, and has the same bits on every processor.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# Recordings depend on these, so they must never move.
DIGESTS='sin 2283b7ada8a1de65
sinf fbfaf67ef698fc5b
cos da1fca70e08e2dd8
cosf ab541883e5cb1172
tan 9e8d4628893665c3
tanf 9360b914b8bd604b
exp 0577eab9ab222cb1
expf 100532eac8c69645
log eaabda5e16ddb5cf
logf 809607326171fb80
atan2 aba3caaa33a1c1ab
atan2f c8a40e55d9a869aa
pow 5aa1ec0b0f20bd31
powf 4131c92fa5436893'

sweep=$suite_folder/sweep
build_sweep() {
    [[ -x $sweep ]] || compile_program "$sweep" "$TEST_SOURCE_DIR/tests/portable/fixtures/sweep.c"
}

test_results_have_the_pinned_bits() {
    build_sweep
    expect_equal "$("$sweep")" "$DIGESTS"
}

test_results_are_the_same_when_glibc_sees_no_fma() {
    build_sweep
    expect_equal "$(GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2 "$sweep")" "$DIGESTS"
}

test_results_are_the_same_on_a_processor_without_fma() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    ! sanitized || skip "sanitizers do not run under qemu"
    [[ $CFLAGS != *-march=* ]] || skip "built for a later processor"
    require qemu-x86_64
    build_sweep
    expect_equal "$(qemu-x86_64 -cpu Nehalem "$sweep")" "$DIGESTS"
}

test_results_are_within_one_unit_of_long_double_ones() {
    build_sweep
    "$sweep" errors >errors
    expect_equal "$(wc -l <errors)" 14
    expect_equal "$(grep -Ev '^[a-z0-9]+ (0\.[0-9]+|1\.000) ' errors)" ""
}

# sdl is left out, as it only paints; draw calls atan2f to turn the sprites that it paints.
test_no_simulating_code_calls_a_function_of_libm_that_varies() {
    local file varying='(a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p)?|pow|cbrt|hypot)'
    require nm
    for file in "$TEST_BUILD_DIR/.libs/libtickwell.so" \
        "$TICKWELL_PLUGIN_PATH"/{epidemic,lifetime,motion,pond,spatial,spawner,transform}.so; do
        nm -Du "$file" >calls
        expect_match calls ' U '
        expect_equal "${file##*/}:$(grep -E " $varying[fl]?(@|\$)" calls)" "${file##*/}:"
    done
}

run_tests
