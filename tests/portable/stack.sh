# shellcheck shell=bash
# A worker has as much stack as the main thread.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

# dives LIMIT MEGABYTES
dives() {
    ! sanitized || skip "sanitizers lay out stacks their own way"
    compile_plugin diver.so "$TEST_SOURCE_DIR/tests/portable/fixtures/diver.c"
    echo '{"entities": {"diver": {"count": 2, "components": {"Diver": {}}}}}' >scene.json
    world '[world]' 'threads = 2' 'scenes = scene.json' '[plugin.diver]' "megabytes = $2"
    ulimit -s "$1" || skip "may not raise the limit of the stack"
    run timeout 60 "$TICKWELL" run --ticks 1
    expect_status 0
    expect_stderr "a worker came back up"
}

run_case with_the_usual_limit dives 8192 7
run_case with_a_low_limit dives 2048 7
run_case with_a_high_limit dives 32768 30
run_case with_no_limit dives unlimited 30
run_tests
