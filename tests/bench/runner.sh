# shellcheck shell=bash
# The arithmetic of run.sh, with stand-in drivers that print fixed figures.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# driver NAME FIGURE [CHECKSUM]: the figure may be a shell expression of the variant, $3.
driver() {
    printf '#!/bin/sh\necho "$1 $2 %s %s"\n' "$2" "${3-7}" >"$1"
    chmod +x "$1"
}

# bench ROWS [ROW_NAME...]
bench() {
    echo "$1" >rows
    shift
    [[ -x limit ]] || driver limit 1
    run env ROWS=rows PROCESSES=3 SIZES= bash "$TEST_SOURCE_DIR/tests/bench/run.sh" . "$@"
}

test_the_fastest_variant_and_build_is_the_baseline() {
    driver tickwell 2
    driver entt 9
    driver entt-no-mixin '$(case $3 in range) echo 6 ;; group) echo n/a ;; *) echo 8 ;; esac)'
    bench 'a | tickwell w | entt w - range group | 100 200 | faster 3 3.1'
    expect_status 0
    expect_stdout "| a | 100 | 2.00 | 6.00 | entt-no-mixin range | 1.00 | 3.00 |" \
        "| a | 200 | 2.00 | 6.00 | entt-no-mixin range | 1.00 | 3.00 |" \
        "1 targets met, 1 missed" "Missed: a at 200 should have a ratio of at least 3.1."
}

test_the_figure_is_the_median_of_the_processes() {
    printf '%s\n' 90 10 20 >figures
    driver tickwell '$(head -n 1 figures; sed -i 1d figures)'
    bench 'a | tickwell w | limit w | 100 | within 19'
    expect_stdout "| a | 100 | 20.0 | 1.00 | arrays |" "Missed: a at 100 should have at most 19 times"
}

test_without_entt_only_absolute_targets_are_judged() {
    driver tickwell 40
    bench $'a | tickwell w | entt w | 100 | faster 1\nb | tickwell w | entt w | 100 | below 42'
    expect_status 0
    expect_stdout "1 targets met, 0 missed, 1 not measured"
}

test_unequal_checksums_fail_the_run() {
    driver tickwell 1 8
    bench 'a | tickwell w | | 100 |'
    expect_status 1
    expect_stderr "checksums differ"
}

test_a_failing_driver_fails_the_run() {
    ln -s /bin/false tickwell
    bench 'a | tickwell w | | 100 |'
    expect_status 1
    expect_stderr "failed with status 1"
}

test_only_the_named_rows_run() {
    driver tickwell 1
    bench $'a | tickwell w | | 100 |\nb | tickwell w | | 100 |' b
    expect_stdout "| b |"
    expect_not_in "$STDOUT" "| a |"
    bench 'a | tickwell w | | 100 |' c
    expect_status 1
    expect_stderr 'no row "c"'
}

run_tests
