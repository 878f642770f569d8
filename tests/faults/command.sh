# shellcheck shell=bash
# The command with too little memory, under signals, and with text that a terminal would obey.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

# workshop ENTRIES: a world whose scene has these entries.
workshop() {
    world '[world]' 'scenes = scene.json' '[plugin.workshop]'
    echo "{\"entities\": {$1}}" >scene.json
}

# run_in_64_mib ARGUMENT...
run_in_64_mib() {
    ! sanitized || skip "a sanitizer needs a large address space"
    run bash -c 'ulimit -v 65536; exec "$TICKWELL" "$@"' - "$@"
}

test_limits_are_refused_by_name_in_little_memory() {
    workshop '"crowd": {"count": 10000001}'
    run_in_64_mib run --ticks 1
    expect_status 2
    expect_stderr crowd.count 10000000

    workshop "\"deep\": $(printf '[%.0s' {1..3000})"
    run_in_64_mib run --ticks 1
    expect_status 2
    expect_stderr 'the limit on nesting is 2048'

    truncate -s 1025M scene.json
    run_in_64_mib run --ticks 1
    expect_status 2
    expect_stderr 'scene.json: larger than the limit of 1024 MiB'

    run_in_64_mib run /dev/zero
    expect_status 2
    expect_stderr '/dev/zero: larger than the limit of 4 MiB'
}

test_a_large_or_endless_file_of_another_kind_is_not_read() {
    workshop ''
    truncate -s 1G large
    for file in large /dev/zero; do
        run_in_64_mib run --ticks 1 --load $file
        expect_status 2
        expect_stderr $file 'not a Tickwell snapshot'
        run_in_64_mib replay world.ini $file
        expect_status 2
        expect_stderr $file 'not a Tickwell recording'
    done
}

test_a_world_too_large_for_the_memory_gives_status_1() {
    workshop '"crowd": {"count": 10000000, "components": {"Label": {}}}'
    run_in_64_mib run --ticks 1 --dump dump.json
    expect_status 1
    expect_stderr 'out of memory'
    expect_equal "$(ls -A | xargs)" "scene.json world.ini"
}

test_a_scene_too_large_to_parse_is_not_called_malformed() {
    workshop "$(seq -f '"e%.0f": {"components": {"Label": {}}},' 100000) \"last\": {}"
    run_in_64_mib run --ticks 1
    expect_status 1
    expect_stderr scene.json 'out of memory'
}

test_threads_that_cannot_start_change_no_result() {
    workshop '"crowd": {"count": 2000, "components": {"Position": {}}}'
    run_in_64_mib run --ticks 3 --threads 256
    expect_status 0
    expect_equal "$(<"$STDOUT")" "$("$TICKWELL" run --ticks 3)"
}

test_a_signal_at_each_call_that_writes_leaves_whole_files() {
    local signal call
    workshop '"crowd": {"count": 700, "components": {"Label": {}}}'
    "$TICKWELL" run --ticks 1 --dump new.json --save new.tws
    # shellcheck disable=SC2086 # a list of words
    $CC -shared -fPIC -D_GNU_SOURCE "$TEST_SOURCE_DIR/tests/faults/fixtures/interrupter.c" -o interrupter.so
    mkdir out
    for signal in TERM KILL; do
        for ((call = 1; ; call++)); do
            echo old | tee out/dump.json >out/save.tws
            run env LD_PRELOAD=./interrupter.so INTERRUPT="$(kill -l $signal) $call" \
                ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0" \
                "$TICKWELL" run --ticks 1 --dump out/dump.json --save out/save.tws
            logged interrupting || break
            if [[ $signal == TERM ]]; then
                expect_status 0
                cmp out/dump.json new.json
                cmp out/save.tws new.tws
                expect_equal "$(ls -A out | xargs)" "dump.json save.tws"
            else
                expect_status 137
                [[ $(head -c 4 out/dump.json) == old ]] || cmp out/dump.json new.json
                [[ $(head -c 4 out/save.tws) == old ]] || cmp out/save.tws new.tws
            fi
        done
        ((call > 8)) || fail "only $call calls were interrupted"
    done
}

expect_no_controls() {
    if LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' "$@"; then
        fail "a control character got through"
    fi
}

test_control_characters_reach_no_output() {
    local odd=$'\e[1m\xc2\x9b\a'
    mkdir "$odd"
    cd "$odd"
    workshop '"a\u001b\u009b\"\n": {"components": {"Position": {}, "Label": {"text": "\u001b\u009b"}}}'
    printf 'title = "%s"\n' $'\xc2\x9b' >>world.ini
    cd ..

    run "$TICKWELL" check --verbose "$odd/world.ini" --set "plugin.workshop.plan=$odd"
    expect_status 0
    expect_stdout 'setting plan'
    expect_no_controls "$STDOUT" "$STDERR"

    run "$TICKWELL" run "$odd/world.ini" "$odd/world.ini" --ticks 2 --trace Position
    expect_status 0
    expect_stdout '\x1b[1m\x9b\x07/world.ini: 2 ticks'
    expect_stderr 'a\x1b\x9b"\x0a'
    expect_no_controls "$STDOUT" "$STDERR"

    run "$TICKWELL" run "$odd/world.ini" --ticks 0 --dump -
    expect_stdout '"a\u001b\u009b\"'
    expect_no_controls "$STDOUT" "$STDERR"

    for words in "--$odd" "--set=world.seed=$odd" "--load=$odd/absent" "--dump=$odd/absent/x"; do
        run "$TICKWELL" run "$odd/world.ini" --ticks 1 "$words"
        expect_status 2
        expect_stderr '\x1b[1m\x9b\x07'
        expect_no_controls "$STDOUT" "$STDERR"
    done
}

test_a_profile_is_json_whatever_the_names() {
    require jq
    cat >odd.c <<'END'
#include <tickwell.h>
static void idle(tw_context *tw, const tw_batch *batch) {}
static tw_status init(tw_context *tw)
{
    tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .handler = idle,
                                     .name = "\"\\\033\n\xff"));
    return tw_system(tw, "a\"b\\c", TW_FIXED, NULL, idle);
}
TW_STATELESS_PLUGIN("odd", "1", init, NULL);
END
    compile_plugin odd.so odd.c
    workshop ''
    echo '[plugin.odd]' >>world.ini
    run "$TICKWELL" run --ticks 2 --profile profile.json
    expect_status 0
    jq -r '.. | .name? // empty' profile.json >names
    expect_in names 'odd.a"b\c'
    iconv -f UTF-8 -t UTF-8 profile.json >/dev/null
    expect_no_controls profile.json "$STDOUT" "$STDERR"
}

run_tests
