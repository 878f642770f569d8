# shellcheck shell=bash
# Relative links in the manual lead to a file and, if they name one, to a heading in it.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

prose() {
    awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"
}

anchors() {
    prose "$1" | sed -n 's/^#\+ //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# broken_links PAGE...: prints each.
broken_links() {
    local page folder link file
    local -A headings
    for page; do
        folder=$(dirname "$page")
        for link in $(prose "$page" | grep -oE '\]\([^): ]+\)' | tr -d ']()'); do
            file=$folder/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            [[ $link != *'#'* || ! -e $file ]] || : "${headings[$file]=$(anchors "$file" | xargs)}"
            if [[ ! -e $file || ($link == *'#'* && " ${headings[$file]} " != *" ${link#*#} "*) ]]; then
                echo "$page: $link"
            fi
        done
    done
}

test_every_relative_link_resolves() {
    cd "$TEST_SOURCE_DIR"
    expect_equal "$(broken_links README.md docs/*.md tests/README.md tests/*/README.md)" ""
}

test_a_missing_page_and_a_missing_heading_are_noticed() {
    printf '%s\n' '# The `top`' '[a](#the-top) [b](page.md#gone) [c](gone.md) [d](page.md)' >page.md
    expect_equal "$(broken_links page.md | xargs)" "page.md: page.md#gone page.md: gone.md"
}

test_the_readme_lists_every_page() {
    local page
    for page in "$TEST_SOURCE_DIR"/docs/*.md; do
        expect_match "$TEST_SOURCE_DIR/README.md" "^\|.*\(docs/${page##*/}\)"
    done
}

run_tests
