# shellcheck shell=bash
# A plugin built as its author would, with pkg-config alone. `make check` runs this against the
# build tree, and CI against an install.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# build_example COMPILER_AND_OPTION...
build_example() {
    cp "$TEST_SOURCE_DIR"/tests/install/example/* .
    chmod u+w ./*
    # shellcheck disable=SC2046 # a list of words
    "$@" -Wall -Wextra -pedantic-errors -Werror -O2 -shared -fPIC drift.c -o drift.so \
        $(pkg-config --cflags --libs tickwell)
}

expect_the_leaf_to_drift_and_the_spark_to_expire() {
    run "$TICKWELL" run world.ini --ticks 64 --dump -
    expect_status 0
    expect_stderr "1 expired"
    expect_not_in "$STDOUT" spark
    tr -d ' \t\n' <"$STDOUT" >dump
    expect_match dump '"leaf":\{.*"Position":\{"x":7(\.0)?,"y":-1(\.0)?\}'
}

expect_schedule() {
    run "$TICKWELL" check world.ini
    expect_status 0
    expect_equal "$(awk '$1 == "fixed" { print $2 }' "$STDOUT" | xargs)" "$1"
}

test_the_example_runs_as_c11() {
    # shellcheck disable=SC2086 # CC may be several words
    build_example $CC -std=c11
    expect_the_leaf_to_drift_and_the_spark_to_expire
}

test_the_example_runs_as_cpp17() {
    require g++
    build_example g++ -std=c++17 -x c++
    expect_the_leaf_to_drift_and_the_spark_to_expire
}

test_swapping_the_order_swaps_the_schedule() {
    # shellcheck disable=SC2086 # CC may be several words
    build_example $CC -std=c11
    expect_schedule "drift.age drift.move"
    sed -i 's/^order = .*/order = drift.move, drift.age/' world.ini
    expect_schedule "drift.move drift.age"
}

run_tests
