# shellcheck shell=bash
# `tickwell run` and `tickwell check`: options, results, statuses, signals and crashes.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

counting_world() {
    counter_scene scene.json
    world '[world]' 'scenes = scene.json' '[plugin.parrot]' "$@"
}

# expect_usage MESSAGE ARGUMENT...
expect_usage() {
    run "$TICKWELL" "${@:2}"
    expect_status 2
    expect_stderr "$1"
    expect_not_in "$STDERR" "parrot: ready"
}

test_bad_usage_is_explained() {
    counting_world
    expect_usage 'a command is needed'
    expect_usage 'unknown command "walk"' walk
    expect_usage 'did you mean "tickwell run world.ini"?' world.ini
    expect_usage 'unknown option "--tick"' run --tick 1
    expect_usage 'unknown option "--fast"' check --fast
    expect_usage '--ticks needs a value' run --ticks
    expect_usage '--dump needs a value' run --dump --fast
    expect_usage '--ticks needs a whole number, not "-1"' run --ticks -1
    expect_usage 'too large' run --ticks 99999999999999999999
    expect_usage '--fast takes no value' run --fast=yes
    expect_usage 'too many arguments' check a.ini b.ini
    expect_usage 'threads: "many"' run --threads many
    expect_usage '--set seed=1: expected SECTION.KEY=VALUE' run --set seed=1
    expect_usage '--set world.sed=1: unknown key "sed"' run --set world.sed=1
    expect_usage 'world.ini has no [plugin.parot]; did you mean "parrot"?' run --set plugin.parot.x=1
    expect_usage 'unknown option "--\x1b"' run $'--\e'
}

test_version_is_printed() {
    run "$TICKWELL" --version
    expect_equal "$(<"$STDOUT")" "tickwell $(pkg-config --modversion tickwell)"
}

test_a_run_ends_with_a_summary() {
    counting_world
    run "$TICKWELL" run --ticks=30
    expect_status 0
    expect_match "$STDOUT" '^world.ini: 30 ticks, step 30 \(0.5 s\), 1 entity'
}

test_a_dump_on_stdout_is_alone_there() {
    counting_world
    "$TICKWELL" run --ticks 7 --dump file.json
    expect_in file.json '"steps": 7'
    for name in - /dev/stdout; do
        run "$TICKWELL" run --ticks 7 --dump "$name"
        cmp "$STDOUT" file.json
        expect_stderr '7 ticks'
    done
}

test_no_ticks_dumps_the_start() {
    counting_world
    run "$TICKWELL" run --ticks 0 --dump -
    expect_status 0
    expect_stdout '"steps": 0'
}

test_the_last_override_wins_and_can_add_a_plugin() {
    world '[world]'
    run "$TICKWELL" run --set plugin.parrot.enabled=on --set plugin.parrot.text=a \
        --set 'Plugin.Parrot.TEXT=b.c=d' --set system.parrot.act.enabled=off \
        --set plugin.parrot.fail_at=1 --ticks 2
    expect_status 0
    expect_stderr 'text <b.c=d>'
}

test_a_quit_ends_the_run_at_any_pace() {
    counting_world 'quit_at = 3'
    for pace in --fast --ticks=100 --set=world.max_catch_up=1; do
        run "$TICKWELL" run "$pace" --dump -
        expect_status 0
        expect_stdout '"steps": 3'
    done
}

test_a_failure_gives_status_1_and_keeps_the_old_dump() {
    counting_world 'fail_at = 2'
    echo old >dump.json
    run "$TICKWELL" run --fast --dump dump.json
    expect_status 1
    expect_stderr 'fell off its perch' goodbye
    expect_equal "$(<dump.json)" old
}

test_a_dump_that_cannot_be_written_is_refused_before_the_run() {
    counting_world
    expect_usage 'absent/dump.json: cannot write: No such file' run --dump absent/dump.json
    expect_usage '.: cannot write: it is a folder' run --dump .
    expect_usage "would overwrite a world's own file" run --dump ./world.ini
}

test_two_results_cannot_go_to_one_place() {
    counting_world
    expect_usage 'is named for two' run --ticks 1 --dump out --save ./out
    expect_usage 'is named for two' run --ticks 1 --dump - --record -
    touch out
    ln -s out link
    expect_usage 'is named for two' run --ticks 1 --dump out --save link
    "$TICKWELL" run --ticks 1 --dump /dev/null --save /dev/null
}

test_a_dump_follows_a_link_and_keeps_permissions() {
    counting_world
    mkdir store
    ln -s store/real.json link.json
    "$TICKWELL" run --ticks 1 --dump link.json
    chmod 600 store/real.json
    "$TICKWELL" run --ticks 2 --dump link.json
    [[ -L link.json ]]
    expect_in store/real.json '"steps": 2'
    expect_equal "$(stat -c %a store/real.json) $(ls -A store)" "600 real.json"
}

test_a_dump_goes_into_a_named_pipe() {
    counting_world
    mkfifo pipe
    start run --ticks 4 --dump pipe
    cat pipe >received
    finish
    expect_status 0
    expect_in received '"steps": 4'
}

test_a_full_disk_gives_status_1_and_keeps_the_old_file() {
    counting_world
    run "$TICKWELL" run --ticks 1 --dump /dev/full
    expect_status 1
    expect_stderr '/dev/full: cannot write: No space left'
    echo '{"entities": {"polly": {"count": 100, "components": {"Counter": {}}}}}' >scene.json
    echo old >dump.json
    run bash -c 'ulimit -f 1; exec "$TICKWELL" run --ticks 1 --dump dump.json'
    expect_status 1
    expect_stderr 'dump.json: cannot write'
    expect_equal "$(<dump.json) $(ls -A | xargs)" "old dump.json scene.json world.ini"
}

is_writing_an_unnamed_file() {
    [[ $(readlink /proc/"$pid"/fd/*) == *"$PWD/"*' (deleted)'* ]]
}

test_a_kill_while_writing_leaves_only_the_old_file() {
    counting_world
    [[ $(stat -f -c %T .) =~ ext|tmpfs|xfs|btrfs|overlay ]] || skip "needs unnamed files"
    echo old >profile.json
    start run --profile profile.json
    wait_until is_writing_an_unnamed_file
    kill -KILL "$pid"
    finish
    expect_equal "$(<profile.json) $(ls -A | xargs)" "old profile.json scene.json world.ini"
}

test_a_closed_or_full_stdout_gives_status_1() {
    counting_world
    for words in 'run --ticks 1' 'run --ticks 1 --dump -' check --help \
        'compare world.ini --ticks 1'; do
        for fault in '&-:Bad file descriptor' '/dev/full:No space left'; do
            run bash -c "exec \"\$TICKWELL\" $words >${fault%:*}"
            expect_status 1
            expect_stderr 'cannot write' stdout "${fault#*:}"
        done
    done
}

test_a_signal_ends_the_run_cleanly_even_in_a_long_sleep() {
    counting_world
    for signal in INT TERM; do
        start run --set world.fixed_rate=0.001 --dump "$signal.json"
        wait_until logged 'parrot: ready'
        kill -"$signal" "$pid"
        finish
        expect_status 0
        expect_stderr goodbye
        expect_in "$signal.json" '"steps": 0'
    done
}

keeps_killing() {
    ! kill -TERM "$pid" 2>/dev/null
}

test_a_later_signal_kills_a_run_that_hangs() {
    world '[plugin.saboteur]' 'fault = hang'
    start run --fast --dump dump.json
    wait_until logged hanging
    wait_until keeps_killing
    finish
    expect_status 143
    expect_equal "$(ls -A)" world.ini
}

test_worlds_have_their_own_state_and_share_a_bus_by_name() {
    counter_scene scene.json
    printf '[world]\nbus = %s\nscenes = scene.json\n[plugin.parrot]\n%s\n' near 'calls = yes' >a.ini
    printf '[world]\nbus = %s\nscenes = scene.json\n[plugin.parrot]\n%s\n' near 'quit_at = 3' >b.ini
    printf '[world]\nbus = %s\nscenes = scene.json\n[plugin.parrot]\n' far >c.ini
    run "$TICKWELL" run a.ini b.ini c.ini --ticks 5 --dump a.json --dump b.json --dump c.json
    expect_status 0
    expect_stderr 'a.ini: parrot: heard 1,' 'b.ini: parrot: heard 1,' 'c.ini: parrot: heard 0,'
    expect_stdout 'a.ini: 5 ticks' 'b.ini: 3 ticks' 'c.ini: 5 ticks'
    expect_in a.json '"steps": 5'
    expect_in b.json '"steps": 3'
    expect_usage 'give --dump once for each world' run a.ini b.ini --dump both.json
    expect_usage 'both.json is named for two' run a.ini b.ini --dump both.json --dump both.json
    expect_usage 'd.ini: cannot read' run a.ini d.ini
}

test_the_failure_of_one_world_stops_the_others() {
    counting_world 'fail_at = 2'
    echo '[plugin.parrot]' >endless.ini
    run "$TICKWELL" run endless.ini world.ini --fast
    expect_status 1
    expect_stderr 'endless.ini: parrot: heard 0, goodbye'
}

test_headless_needs_no_renderer() {
    world '[world]' 'renderer = absent' '[plugin.absent]' 'width = 1'
    expect_usage 'world.ini:2: "absent" is the renderer; use --headless' run
    run "$TICKWELL" run --headless --ticks 1
    expect_status 0
}

test_headless_says_why_a_plugin_that_draws_was_loaded() {
    require_plugin sdl
    world '[world]' 'renderer = sdl.' '[plugin.sdl]'
    expect_usage 'set "renderer = sdl" in [world]' run --headless
    expect_stderr 'the run is headless'
    expect_not_in "$STDERR" 'renderer already'
}

test_check_prints_the_schedule_and_fires_no_ready() {
    counting_world '[systems]' 'order = parrot.rest, parrot.count' '[system.parrot.act]' \
        'every = 3' 'enabled = no' 'submit_after = yes' 'before = parrot.count'
    run "$TICKWELL" check
    expect_status 0
    expect_not_in "$STDERR" ready
    diff "$STDOUT" - <<'END'
fixed parrot.rest
fixed parrot.act  [every 3]  [submit after]  [disabled]
fixed parrot.count  (mut Counter)
END
}

test_check_verbose_lists_what_each_plugin_registers() {
    counting_world 'number = 4'
    run "$TICKWELL" check --verbose
    expect_stdout 'plugin parrot 1.0' 'setting number: number, default 1.5, set to 4 (world.ini:4)' \
        $'state Parrot\n    heard: uint64' $'component Counter\n    steps: int32' \
        'system fixed parrot.count  (mut Counter)' 'query (!Counter)' 'handler ' 'parrot.squawk'
}

# crash FAULT SIGNAL TEXT...
crash() {
    ulimit -c 0 -s 1024
    world '[world]' 'threads = 2' '[plugin.saboteur]' "fault = $1"
    run "$TICKWELL" run --ticks 9
    expect_status $((128 + $(kill -l "$2")))
    expect_stderr "crashed with $2" "${@:3}" saboteur.so+0x
    expect_equal "$(grep -c 'crashed with' "$STDERR")" 1
}

test_a_crash_names_plugin_system_tick_and_source_line() {
    crash system SIGSEGV 'in plugin "saboteur", system "saboteur.strike"' 'at tick 3 of world.ini'
    require addr2line
    expect_match "$STDERR" '#0 +write_nowhere'
}

test_a_crash_in_a_handler_names_its_caller_too() {
    crash handler SIGABRT 'in plugin "saboteur", handler "' \
        'called from plugin "saboteur", system "saboteur.strike"'
}

test_a_call_through_a_null_pointer_still_gets_a_backtrace() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
    crash call SIGSEGV 'a call to 0x0, where there is no code'
}

test_a_crash_in_init_is_reported() {
    crash crash_in_init SIGSEGV 'in plugin "saboteur"' 'at the start of world.ini'
}

test_a_crash_report_has_no_control_characters() {
    local file=$'a\e\xc2\x9b\x7f.ini'
    ulimit -c 0
    printf '%s\n' '[plugin.saboteur]' 'fault = crash_in_init' >"$file"
    run "$TICKWELL" run "$file" --ticks 1
    expect_stderr 'at the start of a????.ini'
}

test_a_stack_overflow_is_reported() {
    crash overflow SIGSEGV 'system "saboteur.strike"' 'more times'
}

test_a_stack_overflow_on_a_worker_is_reported() {
    crash worker SIGSEGV 'system "saboteur.swarm", in a parallel job' 'at tick 0'
}

test_progress_shows_on_a_terminal_and_is_wiped() {
    require script
    counting_world
    script -qefc 'echo $$ >pid; TERM=xterm exec "$TICKWELL" run --ticks 9000000000000' screen \
        </dev/null >/dev/null &
    wait_until grep -qs 'tick [0-9]* of 9000000000000 (0%)' screen
    kill "$(<pid)"
    wait $!
    expect_in screen $'s left\r\e[Kworld.ini: '
}

run_tests
