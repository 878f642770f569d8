# shellcheck shell=bash
# Today's library against the kept headers of release 1.0.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

kept=$TEST_SOURCE_DIR/tests/abi/1.0/include
sdk=$TEST_SOURCE_DIR/sdk

# run_veteran INCLUDE_FOLDER: builds the plugin with those headers and no others of Tickwell's.
run_veteran() {
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -std=c11 -shared -fPIC -I"$1" "$TEST_SOURCE_DIR/tests/abi/veteran.c" -o veteran.so \
        $(pkg-config --libs tickwell)
    printf '[plugin.%s]\n' motion spatial veteran >world.ini
    run "$TICKWELL" run --ticks 20
    expect_status 0
    expect_equal "$(<"$STDERR")" "veteran: Blast hit 1 in step 9"
}

test_a_plugin_built_with_the_kept_headers_runs() {
    run_veteran "$kept"
}

test_its_source_still_builds_with_todays_headers() {
    run_veteran "$sdk"
}

constants_in() {
    grep -rhoE --include='*.h' 'TW_[A-Z0-9_]+ = -?[0-9]+|define TW_[A-Z_]+ "[^"]*"' "$1" | sort -u
}

# Flags and event names are compiled into plugins, and no function's type shows them to abidiff.
test_constants_keep_their_values() {
    constants_in "$kept" >old
    expect_in old 'TW_PARALLEL = 1' '"frame.ready"'
    expect_equal "$(constants_in "$sdk" | comm -23 old -)" ""
}

# The macros reach these through a context, so no function's type shows them either.
test_the_shortcuts_keep_their_layout() {
    local header=tickwell/shortcuts.h structs='/^typedef struct/,/^}/{s|/\*.*||;s/ *$//;p}'
    sed -n "$structs" "$kept/$header" >old
    expect_in old 'size_t room;' 'tw_tray_ changes;'
    expect_equal "$(sed -n "$structs" "$sdk/$header")" "$(<old)"
}

test_the_version_script_lists_what_the_headers_declare() {
    expect_equal "$(grep -oE 'tw_[a-z0-9_]+' "$sdk/tickwell.map" | sort)" \
        "$(sed -n 's/^TW_API [^(]*\b\(tw_[a-z0-9_]*\)(.*/\1/p' "$sdk"/tickwell/*.h | sort)"
}

# Padding could not become a field later: old callers leave it unset.
test_no_struct_of_the_sdk_has_implicit_padding() {
    [[ $(getconf LONG_BIT) == 64 ]] || skip "the layouts are for 64-bit systems"
    printf '#include "%s"\n' "$sdk"/tickwell/*.h >all.c
    # shellcheck disable=SC2086 # CC may be several words
    $CC -std=c11 -fsyntax-only -Wpadded -Werror all.c
}

run_tests
