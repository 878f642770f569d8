# shellcheck shell=bash
# Finding plugins, and refusing files that are not plugins.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

GOOD=$TEST_BUILD_DIR/plugins/.libs/counter_plain.so

# from_source NAME CODE [FLAG...]
from_source() {
    printf '#include <tickwell.h>\n%s\n' "$2" >"$1.c"
    compile_plugin "$1.so" "$1.c" -O0 -w "${@:3}"
}

# refused NAME TEXT...: no tick runs, and the message has the file, the line and each text.
refused() {
    printf '[world]\n[plugin.%s]\n' "$1" >world.ini
    run "$TICKWELL" run --ticks 1
    expect_status 2
    expect_stderr "world.ini:2: " "$@"
    expect_not_in "$STDERR" ", init "
}

test_a_missing_plugin_lists_where_we_looked_in_order() {
    mkdir game
    touch game/fish.so
    printf '[world]\nplugin_path = first\n[plugin.fihs]\nappetite = 2\n' >game/world.ini
    TICKWELL_PLUGIN_PATH=second::third run "$TICKWELL" check game/world.ini
    expect_status 2
    expect_stderr 'game/world.ini:3: plugin "fihs" not found; looked in game/first, second, third, game, /' \
        'tickwell/plugins; did you mean "fish"?'
    expect_not_in "$STDERR" appetite
}

test_the_first_folder_that_has_the_plugin_wins_whatever_its_case() {
    mkdir first
    cp "$GOOD" first/counter.so
    echo rubbish >counter.so
    printf '[world]\nplugin_path = first\n[plugin.Counter]\nSPEED = 4\n' >world.ini
    run "$TICKWELL" run --ticks 1
    expect_status 0
    expect_stderr "speed 4"
}

test_files_that_are_no_shared_object() {
    echo 'int x;' >counter.so
    refused counter "counter.so: it is not a shared object"
    $CC -c -x c counter.so -o object.o
    mv object.o counter.so
    refused counter "link it with -shared"
    : >counter.so
    refused counter "it is empty"
    rm counter.so
    mkfifo counter.so
    refused counter "a special file"
    rm counter.so
    mkdir counter.so
    refused counter "a folder"
}

test_a_file_for_another_machine() {
    cp "$GOOD" counter.so
    printf '\x02\x00' | dd of=counter.so bs=1 seek=18 conv=notrunc status=none
    refused counter "another kind of machine"
}

test_a_file_that_is_cut_short_anywhere() {
    local size length
    size=$(stat -c %s "$GOOD")
    for length in 3 40 100 4096 $((size / 2)) $((size - 1)); do
        head -c "$length" "$GOOD" >counter.so
        refused counter "it is cut short"
    done
}

test_a_file_that_has_its_size_but_not_yet_its_contents() {
    head -c 4096 "$GOOD" >counter.so
    truncate -s "$(stat -c %s "$GOOD")" counter.so
    refused counter "damaged or still being written"
}

test_a_library_without_an_entry_even_if_one_that_it_needs_has_one() {
    from_source counter 'int unrelated;' -Wl,--no-as-needed "$GOOD" -Wl,-rpath,"${GOOD%/*}"
    refused counter 'no plugin entry "tickwell_plugin"'
}

test_an_entry_that_is_something_else() {
    echo 'char tickwell_plugin = 1;' >counter.c
    $CC -shared -fPIC counter.c -o counter.so
    refused counter "is not a plugin entry"
}

test_unresolved_symbols() {
    from_source lost 'tw_status absent(tw_context *); TW_STATELESS_PLUGIN("lost", "1", absent, NULL);'
    refused lost "undefined symbol: absent"
    from_source lost 'tw_status tw_later(tw_context *); TW_STATELESS_PLUGIN("lost", "1", tw_later, NULL);'
    refused lost "undefined symbol: tw_later" "newer SDK"
}

test_a_plugin_for_a_newer_sdk() {
    from_source later 'const tw_plugin_desc tickwell_plugin = {sizeof tickwell_plugin, 7003, "later"};'
    refused later "needs a newer SDK: it was built for 7.3"
}

test_a_file_that_holds_another_plugin() {
    cp "$GOOD" timer.so
    refused timer 'it holds plugin "counter", not "timer"'
}

test_a_failing_init_has_its_line() {
    from_source sad 'static tw_status init(tw_context *tw) { return tw_fail(tw, "no %s", "luck"); }
        TW_STATELESS_PLUGIN("sad", "1", init, NULL);'
    refused sad "no luck"
}

test_one_run_reports_the_problems_of_every_plugin() {
    cp "$GOOD" counter.so
    echo rubbish >broken.so
    printf '[plugin.absent]\n[plugin.broken]\n[plugin.counter]\nspeed = 1,5\nsped = 2\n' >world.ini
    run "$TICKWELL" check world.ini
    expect_status 2
    expect_stderr 'world.ini:1: plugin "absent" not found' 'world.ini:2: cannot load plugin "broken"' \
        'world.ini:4: plugin "counter", setting "speed": "1,5"' "not a comma" \
        'world.ini:5: unknown key "sped" for plugin "counter"; did you mean "speed"?'
}

test_one_file_serves_two_worlds_with_their_own_settings_and_state() {
    cp "$GOOD" counter.so
    printf '[plugin.counter]\nspeed = 2\n' >a.ini
    printf '[plugin.counter]\nspeed = 3\n' >b.ini
    run "$TICKWELL" run a.ini b.ini --ticks 2
    expect_status 0
    expect_stderr "speed 2: 1 body, mark 42, 1000 apart" "speed 3: 1 body, mark 42, 1000 apart"
}

run_tests
