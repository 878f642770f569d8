# shellcheck shell=bash
# The API reference that Doxygen makes from the headers.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# generate SOURCE: leaves the pages in reference/, and in `undocumented` what lacks a contract. A
# field is covered by the comment on its struct.
generate() {
    require doxygen
    SOURCE=$1 VERSION=test AWK=awk doxygen "$1/docs/reference/Doxyfile"
    sed -E '/\(variable\) of (class|struct)/d' reference.log >undocumented
}

test_every_public_name_has_a_contract() {
    generate "$TEST_SOURCE_DIR"
    expect_equal "$(<undocumented)" ""
    cat reference/*_8h.html | grep -oE '\btw_[a-z0-9_]+\b' | sort -u >listed
    expect_equal "$(grep -oE 'tw_[a-z0-9_]+' "$TEST_SOURCE_DIR/sdk/tickwell.map" | grep -v '_$' |
        sort | comm -23 - listed)" ""
    expect_in reference/entities_8h.html "and its descendants for destruction"
}

test_a_name_without_a_comment_is_noticed() {
    mkdir -p copy/docs copy/sdk/tickwell
    cp -R "$TEST_SOURCE_DIR/docs/reference" copy/docs
    printf '/* A header. */\n\n/* Known. */\nint tw_told(void);\n\nint tw_untold(void);\n' >copy/sdk/tickwell.h
    generate "$PWD/copy"
    expect_in undocumented tw_untold
    expect_not_in undocumented tw_told
}

run_tests
