# shellcheck shell=bash
# Each example builds without a warning, prints what its comment says, and is on the list.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

examples=$TEST_SOURCE_DIR/docs/examples

check_example() {
    CFLAGS="$CFLAGS $WARNING_CFLAGS -Werror" run "$examples/run.sh" "$1"
    expect_status 0
    expect_equal "$(sed "s/^$1: //" "$STDOUT" "$STDERR")" \
        "$(sed -n '/^ \* Prints:$/,/\*\/$/{s/ \*\/$//;s/^ \*     //p}' "$examples/$1.c")"
    expect_in "$examples.md" "(examples/$1.c)"
}

for file in "$examples"/*.c; do
    name=$(basename "$file" .c)
    run_case "the example $name" check_example "$name"
done
run_tests
