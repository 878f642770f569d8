# shellcheck shell=bash
# Builds and runs the samples in the manual, by the rules in tests/README.md.
# Pages may be given as arguments; the default is all of them.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# extract PAGE FOLDER: writes each sample to a file and prints "LINE FILE" for it.
extract() {
    awk -v folder="$2" '
        function die(why) { print FILENAME ":" NR ": " why >"/dev/stderr"; exit 1 }
        inside && /^ *``` *$/ { inside = 0; close(path); next }
        inside { if (name != "") print substr($0, indent) >path; next }
        /^ *```/ {
            inside = 1
            indent = index($0, "`")
            name = $2 ~ /^file=/ ? substr($2, 6) : $1 == "```c" ? "line" NR ".c" : ""
            if (name == "") next
            if (seen[name]++) die("a second " name)
            path = folder "/" name
            if (name ~ /\.[ch]$/) printf "#line %d \"%s\"\n", NR + 1, FILENAME >path
            print NR, name
        }
        END { if (inside) die("a block is not closed") }
    ' "$1"
}

has_main() {
    grep -Eq '^int main\(' "$1"
}

# A sample may define a function for a caller that it does not show.
# shellcheck disable=SC2206 # a list of words
SAMPLE_CFLAGS=($WARNING_CFLAGS -Werror -Wno-missing-prototypes)

build_sample() {
    local file=$1 plugin
    cd "$page_folder"
    plugin=$(sed -n 's/^TW_[A-Z_]*PLUGIN[A-Z_]*("\([^"]*\)".*/\1/p' "$file")
    if has_main "$file"; then
        compile_program "${file%.c}" "${SAMPLE_CFLAGS[@]}" "$file"
    elif [[ $plugin ]]; then
        compile_plugin "$plugin.so" "${SAMPLE_CFLAGS[@]}" "$file"
    else
        # shellcheck disable=SC2046,SC2086 # lists of words
        $CC -std=c11 "${SAMPLE_CFLAGS[@]}" $(pkg-config --cflags tickwell) -c "$file"
    fi
}

run_sample() {
    cd "$page_folder"
    run "$@"
    expect_status 0
}

check_page() {
    local page=$1 label=${1#"$TEST_SOURCE_DIR"/} samples line file
    page_folder=$(mktemp -d "$suite_folder/page-XXXXXX")
    if ! samples=$(extract "$page" "$page_folder" 2>&1); then
        run_case "$label is well formed" fail "$samples"
        return
    fi
    while read -r line file; do
        [[ $file != *.c ]] || run_case "$label:$line compiles" build_sample "$file"
    done <<<"$samples"
    while read -r line file; do
        if [[ $file == *.ini ]]; then
            run_case "$label:$line runs" run_sample "$TICKWELL" run "$file" --ticks 64 --headless
        elif [[ $file == *.c ]] && has_main "$page_folder/$file"; then
            run_case "$label:$line runs" run_sample "./${file%.c}"
        fi
    done <<<"$samples"
}

# A page's own plugins come before a fixture of the same name.
TICKWELL_PLUGIN_PATH=.:$TICKWELL_PLUGIN_PATH

(($# > 0)) || set -- "$TEST_SOURCE_DIR"/README.md "$TEST_SOURCE_DIR"/docs/*.md
for page; do
    check_page "$page"
done
run_tests
