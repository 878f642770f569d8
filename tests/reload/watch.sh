# shellcheck shell=bash
# A real `tickwell run --watch`, through real recompiles of the plugins in fixtures/.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

INTACT="1 body, mark 42, 1000 apart"

# build PLUGIN FLAG...: straight to $OUTPUT, if that is set. Otherwise it replaces the watched file
# at one stroke, since a linker that stalls would add to the reloads and refusals that are counted.
build() {
    compile_plugin "${OUTPUT-$1.new}" "$TEST_SOURCE_DIR/tests/reload/fixtures/$1.c" "${@:2}" -O0 -g
    [[ -v OUTPUT ]] || mv "$1.new" "$1.so"
}

# start [OPTION...]: runs world.ini, with private copies in ./private.
start() {
    [[ -f world.ini ]] || printf '[plugin.counter]\n' >world.ini
    mkdir -p private
    last_command="tickwell run $*"
    : >"$STDOUT"
    : >"$STDERR"
    TMPDIR=$PWD/private "$TICKWELL" run "$@" 2>>"$STDERR" &
    pid=$!
    await "build 1, init 1,"
}

count_lines() {
    grep -cF -- "$1" "$STDERR" || true
}

logged() {
    (($(count_lines "$1") >= ${2-1})) && return
    kill -0 "$pid" 2>/dev/null || fail "the run ended before it logged: $1"
    return 1
}

# await TEXT [TIMES]
await() {
    wait_until logged "$@"
}

expect_lines() {
    expect_equal "$(count_lines "$2") of $2" "$1 of $2"
}

# Every case ends here: the one entity was observed once each way, and no copy is left.
finish() {
    kill -"${1-TERM}" "$pid"
    status=0
    wait "$pid" || status=$?
    expect_status 0
    expect_lines 1 "observed an arrival"
    expect_lines 1 "observed a departure"
    expect_equal "$(ls -A private)" ""
}

# save FILE TEXT: as an editor does, by renaming.
save() {
    printf '%b' "$2" >"$1.new"
    mv "$1.new" "$1"
}

test_a_rebuild_changes_the_code_and_keeps_the_world() {
    build counter
    start --watch
    build counter -DBUILD=2
    await "build 2, init 2, speed 1: $INTACT"
    expect_stderr 'reloaded plugin "counter"'
    expect_equal "$(stat -c %a private/*)" 700
    expect_lines 0 refused
    finish
}

test_a_linker_may_write_straight_to_the_watched_file() {
    build counter
    start --watch
    OUTPUT=counter.so build counter -DBUILD=2
    await "build 2, init 2, speed 1: $INTACT"
    finish
}

test_changed_layouts_migrate_by_field_name() {
    build counter
    start --watch
    build counter -DBUILD=2 -DWIDE
    await "build 2, init 2, speed 1: $INTACT"
    expect_stderr "added is 7"
    expect_match "$STDERR" "Body.*removed|removed.*Body"
    build counter -DBUILD=3
    await "build 3, init 3, speed 1: $INTACT"
    finish
}

test_bad_builds_leave_the_old_code_running_and_the_next_good_one_is_taken() {
    build counter
    OUTPUT=good.so build counter -DBUILD=5
    start --watch

    head -c 4000 good.so >half.so
    mv half.so counter.so
    await "counter.so: it is cut short"
    truncate -s "$(stat -c %s good.so)" counter.so
    await "counter.so: it is damaged or still being written"
    build counter -DBUILD=2 -DUNRESOLVED
    await "undefined symbol: nowhere_defined"
    expect_lines 1 ", init "

    build counter -DBUILD=3 -DFAILING -DWIDE
    await "this build is no good"
    await "build 1, init 2, speed 1: $INTACT"
    build counter -DBUILD=4 -DNARROW
    await "build 1, init 4, speed 1: $INTACT"
    expect_match "$STDERR" "refused.*Body.*count|refused.*count.*Body"
    expect_lines 5 "reload refused, and the old code runs on"
    expect_lines 1 "this build is no good"

    cp good.so counter.so
    await "build 5, init 5, speed 1: $INTACT"
    finish
}

test_a_file_that_is_still_open_for_writing_is_waited_for() {
    build counter
    OUTPUT=next.so build counter -DBUILD=2
    start --watch
    {
        sleep 0.2
        head -c 4000 next.so
        sleep 0.2
        tail -c +4001 next.so
    } >counter.so
    await "build 2, init 2"
    expect_lines 0 refused
    finish
}

test_quick_copies_over_the_loaded_file_end_on_the_last() {
    local round
    build counter
    cp counter.so 1.so
    OUTPUT=2.so build counter -DBUILD=2 -DWIDE
    OUTPUT=3.so build counter -DBUILD=3
    start --watch
    for round in {1..40}; do
        cp $((round % 2 + 1)).so counter.so
        sleep "0.0$((round % 10 ? 0 : 8))"
    done
    cp 3.so counter.so
    await "build 3, "
    finish
    expect_match <(grep ', init ' "$STDERR" | tail -n 1) "build 3, .*$INTACT"
}

test_plugins_that_share_a_changed_component_reload_together() {
    printf '[plugin.reader]\n[plugin.counter]\n' >world.ini
    build counter
    build reader
    start --watch
    build counter -DBUILD=2 -DWIDE
    await 'plugin "reader" is behind: it has the old component "Body"'
    await "build 1, init 2, speed 1: $INTACT"
    build reader -DWIDE
    await "served by build 2, mark 42"
    expect_stderr 'reloaded plugins "counter", "reader"'
    finish
}

test_a_plugin_that_only_reads_a_component_is_not_left_behind_and_calls_new_service_code() {
    printf '[plugin.reader]\n[plugin.counter]\n' >world.ini
    build counter
    build reader -DUNREGISTERED
    start --watch
    build counter -DBUILD=2 -DWIDE
    await 'plugin "reader" is behind: it has the old component "Body"'
    expect_stderr 'it has the old event "body.seen"'
    build counter -DBUILD=3
    await "served by build 3, mark 42"
    expect_lines 0 'reloaded plugins'
    finish
}

test_a_system_that_a_service_gave_its_caller_runs_the_new_code() {
    printf '[plugin.counter]\n[plugin.lender]\n[plugin.borrower]\n' >world.ini
    build counter
    build lender
    OUTPUT=borrower.so build lender -DBORROWER
    start --watch
    await "borrower: runs the code of build 1"
    build lender -DBUILD=2
    await "borrower: runs the code of build 2"
    expect_stderr 'reloaded plugins "lender", "borrower"'
    finish
}

test_edits_to_the_world_file_change_settings_and_order_or_nothing() {
    local plugins='[plugin.reader]\n[plugin.counter]\n'
    save world.ini "$plugins"
    build counter
    build reader
    start --watch
    await "runs second"
    save world.ini "${plugins}[systems]\norder = reader.read, counter.count\n"
    await "runs first"
    expect_lines 1 ", init "

    save world.ini "${plugins}speed = 2\n[systems]\norder = counter.cuont, reader.read\n"
    await 'world.ini:5: unknown system "counter.cuont"'
    save world.ini "${plugins}speed = fast\n"
    await 'world.ini:3: plugin "counter", setting "speed"'
    save world.ini "${plugins}[nonsense\n"
    await "runs on: world.ini:3: " 2
    save world.ini '[plugin.reader]\n'
    await 'plugin "reader" needs plugin "counter", which is not loaded'
    expect_lines 4 "reload refused"
    expect_lines 0 "speed 2"
    expect_lines 1 "runs second"

    save world.ini "${plugins}speed = 3\n[world]\nseed = 9\n"
    await "speed 3: $INTACT"
    await "runs second" 2
    expect_stderr 'world.ini:5: "seed" in [world] has changed, which takes a restart'
    finish
}

test_a_refused_edit_waits_for_the_build_that_it_needs_and_holds_no_other_up() {
    build counter
    start --watch
    save world.ini '[plugin.counter]\ncolour = red\n'
    await 'unknown key "colour"'
    build counter -DBUILD=2
    await "build 2, "
    build counter -DBUILD=3 -DNEW_SETTING
    await "colour red"
    await "build 3, "
    expect_lines 1 "reload refused"
    finish
}

test_a_section_waits_for_its_plugin_which_is_then_watched_until_the_section_goes() {
    build counter
    OUTPUT=next.so build reader
    start --watch --record run.twr
    save world.ini '[plugin.counter]\n[plugin.reader]\n'
    await 'world.ini:2: plugin "reader" not found'
    cp next.so reader.so
    await "served by build 1"
    touch reader.so
    await 'reloaded plugin "reader"'
    printf '[plugin.counter]\n' >world.ini
    await 'unloaded plugin "reader"'
    expect_lines 1 "reload refused"
    finish
    run "$TICKWELL" replay world.ini run.twr --from 999999
    expect_status 0
}

test_half_a_world_file_unloads_nothing_however_slow_its_writer() {
    printf '[plugin.counter]\n[plugin.motion]\n' >world.ini
    build counter
    start --watch
    {
        printf '[plugin.counter]\n'
        sleep 2.3
        printf 'speed = 2\n[plugin.motion]\n'
    } >world.ini
    await "speed 2: $INTACT"
    expect_lines 0 unloaded
    finish
}

test_scenes_are_edited_as_editors_save_and_the_recording_replays() {
    local scene='{"entities": {\n"leaf": {"components": {"Position": {"x": X, "y": 2}}}}}\n'
    printf '[world]\nscenes = scene.json\n[plugin.counter]\n[plugin.motion]\n' >world.ini
    save scene.json "${scene/X/1}"
    build counter
    start --watch --record run.twr --dump end.json
    save scene.json "${scene/X/2}"
    await "applied scene.json: 1 edited value"
    printf '%b' "${scene:0:40}" >scene.json
    await "edit refused, and nothing has changed: scene.json:2:"
    mv scene.json scene.json~
    sleep 0.1
    printf '\xef\xbb\xbf%b' "${scene/X/37}" | sed 's/$/\r/' >scene.json
    await "applied scene.json: 1 edited value" 2
    finish
    expect_match end.json '"x": ?37'
    run "$TICKWELL" replay world.ini run.twr
    expect_status 0
}

test_a_recording_replays_on_each_side_of_a_reload_with_the_build_of_that_side() {
    build counter
    cp counter.so 1.so
    start --watch --record run.twr
    build counter -DBUILD=2 -DSTRIDE=2
    await "build 2, init 2"
    build counter -DBUILD=3 -DWIDE
    await "build 3, init 3"
    finish
    run "$TICKWELL" replay world.ini run.twr --from 999999
    expect_status 0
    expect_match "$STDOUT" ": [1-9][0-9]* steps? verified"
    cp 1.so counter.so
    run "$TICKWELL" replay world.ini run.twr
    expect_status 1
    expect_match "$STDERR" 'desync at step ([0-9]+) .* reloaded before step \1$'
}

test_sighup_reloads_a_world_that_allows_it() {
    build counter
    OUTPUT=next.so build counter -DBUILD=2
    start --set world.reload=yes
    kill -HUP "$pid"
    await "nothing to reload"
    cp next.so counter.so
    kill -HUP "$pid"
    await "build 2, init 2, speed 1: $INTACT"
    finish
}

test_sighup_ends_a_run_that_cannot_reload() {
    [[ -z $(trap -p HUP) ]] || skip "SIGHUP is ignored here"
    build counter
    start
    finish HUP
}

test_a_terminal_that_hangs_up_ends_the_run_cleanly() {
    require script
    [[ -z $(trap -p HUP) ]] || skip "SIGHUP is ignored here"
    build counter
    printf '[plugin.counter]\n' >world.ini
    cat >session <<'END'
"$TICKWELL" run --watch --save end.tws 2>log &
trap 'kill -HUP $!' HUP
wait $!
wait $!
echo $? >status
END
    script -qc 'exec bash session' /dev/null </dev/null >/dev/null &
    wait_until grep -qs "build 1, init 1," log
    kill -KILL $!
    wait_until test -s status
    expect_equal "$(<status)" 0
    expect_in log "observed a departure"
    [[ -s end.tws ]] || fail "the world was not saved"
}

test_each_build_of_a_cpp_plugin_has_its_own_statics_and_is_unloaded() {
    require "${CXX:-c++}"
    local word
    for word in first second; do
        # shellcheck disable=SC2046 # a list of words
        "${CXX:-c++}" -std=c++17 -shared -fPIC -DWORD="\"$word\"" -o $word.so \
            "$TEST_SOURCE_DIR/tests/reload/fixtures/greeter.cpp" $(pkg-config --cflags --libs tickwell)
    done
    cp first.so greeter.so
    build counter
    printf '[plugin.counter]\n[plugin.greeter]\n' >world.ini
    start --watch
    cp second.so greeter.so
    await 'reloaded plugin "greeter"'
    expect_stderr "greeter: first" "greeter: second"
    expect_equal "$(grep -o '/.*/greeter.so.*' "/proc/$pid/maps" | sort -u | wc -l)" 1
    finish
}

test_a_private_copy_finds_libraries_through_origin() {
    mkdir -p app/lib app/plugins
    echo 'void nowhere_defined(void); void nowhere_defined(void) {}' >helper.c
    $CC -shared -fPIC helper.c -o app/lib/libhelper.so
    # shellcheck disable=SC2016 # for the dynamic loader
    local flags=(-DUNRESOLVED -Lapp/lib -lhelper '-Wl,-rpath,$ORIGIN/../lib')
    OUTPUT=app/plugins/counter.so build counter "${flags[@]}"
    printf '[plugin.counter]\npath = app/plugins/counter.so\n' >world.ini
    start --watch
    OUTPUT=app/plugins/counter.so build counter -DBUILD=2 "${flags[@]}"
    await "build 2, init 2"
    finish
    expect_equal "$(echo app/*/*)" "app/lib/libhelper.so app/plugins/counter.so"
}

test_copies_are_not_put_where_another_user_can_write() {
    build counter
    mkdir -m 777 private
    start --watch
    expect_equal "$(ls -A private)" ""
    expect_match "/proc/$pid/maps" "tickwell-plugin-.*/counter.so$"
    finish
}

test_gdb_shows_file_and_line_in_reloaded_code() {
    require gdb
    sanitized && skip "LeakSanitizer does not work under a debugger"
    build counter
    OUTPUT=next.so build counter -DBUILD=2
    printf '[plugin.counter]\n' >world.ini
    run env TMPDIR="$PWD" timeout 60 gdb -batch -nx -iex 'set debuginfod enabled off' \
        -ex 'set breakpoint pending on' -ex 'break counter.c:init' -ex run \
        -ex 'shell mv next.so counter.so' -ex continue -ex backtrace -ex 'print build_number()' \
        --args "$TICKWELL" run --watch
    grep -q 'ptrace' "$STDERR" && skip "gdb may not trace here"
    expect_match "$STDOUT" '^#0 +init .* at .*counter\.c:[0-9]+'
    expect_stdout "swap_run" '$1 = 2'
}

run_tests
