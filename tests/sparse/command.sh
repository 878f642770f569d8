# shellcheck shell=bash
# Sparse components through the command, and beside plugins that were built for 1.0.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

HERD=$TEST_SOURCE_DIR/tests/sparse/fixtures/herd.ini

# herd STORAGE OPTION...
herd() {
    run "$TICKWELL" run "$HERD" --fast --ticks 40 --set "plugin.herd.sparse=$1" "${@:2}"
    expect_status 0
}

checksum() { cat "$STDOUT" "$STDERR" | grep -Eo 'checksum [0-9a-f]{16}'; }

test_threads_and_diagnostics_change_nothing() {
    herd 0
    local expected
    expected=$(checksum)
    herd 127 --threads 4
    expect_equal "$(checksum)" "$expected"
    herd 127 --detect-races --leaks --trace Note --trace Weight.n
    expect_equal "$(checksum)" "$expected"
}

test_a_trace_tells_the_same_in_either_storage() {
    local storage
    for storage in 0 127; do
        herd "$storage" --trace Note --trace Marked --trace Bell.n
        grep '^trace' "$STDERR" | sort >"$storage.trace"
    done
    expect_in 127.trace 'gained Note' 'lost Marked' 'destroyed with' 'Bell.n'
    run diff 0.trace 127.trace
    expect_status 0
}

test_a_recording_replays_in_either_storage() {
    herd 127 --record herd.twr
    local expected storage
    expected=$(checksum)
    for storage in 127 0; do
        run "$TICKWELL" replay "$HERD" herd.twr --set "plugin.herd.sparse=$storage"
        expect_status 0
        expect_equal "$(checksum)" "$expected"
    done
}

test_a_dump_is_the_same_in_either_storage() {
    require jq
    herd 0 --dump tables.json
    herd 127 --dump sparse.json
    expect_in sparse.json '"Trail": [{' '"off": ["Bell"]' '"Marked"' '"Steer"'
    local sorted='walk(if type == "object" and .tags then .tags |= sort else . end)'
    expect_equal "$(jq -S "$sorted" sparse.json)" "$(jq -S "$sorted" tables.json)"
}

# What `tickwell check` says of Weight and Marked, beside a plugin with that body in its init.
# stored_as INCLUDE_FOLDER BODY EXPECTED
stored_as() {
    cat >other.c <<END
#include <tickwell.h>
typedef struct { int32_t n; } Weight;
static void ask(tw_context *tw, const tw_batch *batch) {}
static tw_status init(tw_context *tw) { $2; return TW_OK; }
TW_STATELESS_PLUGIN("other", "1.0", init, NULL);
END
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -std=c11 -shared -fPIC -I"$1" other.c -o other.so $(pkg-config --libs tickwell)
    printf '[plugin.herd]\nsparse = 3\n[plugin.other]\n' >world.ini
    run "$TICKWELL" check --verbose
    expect_status 0
    expect_equal "$(grep -E ' (Weight|Marked)\W+sparse' "$STDOUT" | awk '{ print $2 }' | sort -u | xargs)" "$3"
}

KEPT=$TEST_SOURCE_DIR/tests/abi/1.0/include
run_case any_plugins_flag_holds_for_all stored_as "$TEST_SOURCE_DIR/sdk" \
    'tw_tag(tw, "Marked")' 'Marked Weight'
run_case what_an_old_plugin_registers_stays_in_tables stored_as "$KEPT" 'tw_tag(tw, "Marked")' Weight
run_case what_its_query_names_stays_in_tables stored_as "$KEPT" \
    'tw_system(tw, "ask", TW_FIXED, "Age, !Weight", ask)' Marked
run_case what_it_may_ask_a_batch_about_stays_in_tables stored_as "$KEPT" \
    'TW_TAG(Marked); tw_has(tw, tw_global(tw), Marked)' Weight
run_tests
