# shellcheck shell=bash
# Results of release 1.0 on which stored recordings rest. The expected values never change.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

here=$TEST_SOURCE_DIR/tests/pinned

# expect_churn CHECKSUM HANDLES ROWS EVENTS STREAMS
expect_churn() {
    expect_status 0
    expect_stdout "checksum $1"
    expect_stderr "handles $2 rows $3 events $4 streams $5"
}

# churn POPULATION TOUCHED TICKS OPTION...
churn() {
    run "$TICKWELL" run "$here/churn.ini" --set plugin.churn.population="$1" \
        --set plugin.churn.touched="$2" --ticks "$3" "${@:4}"
}

test_a_small_world_over_many_steps() {
    churn 30 300 400
    expect_churn 229bc401a719d5c7 f2ba0ef71f3e60b5 46bafe1d245c318f ee6345924b05b3d0 9b4034b24ce652f8
}

test_few_changes_in_large_tables() {
    churn 5000 2 60
    expect_churn eaa8fad4aa04b3f4 b2c96afbc75b698b b22fc548c75f8d09 cdc911d4b1a330d3 ce7882b640f927f7
}

test_a_tenth_changes_on_one_thread_and_on_three() {
    local threads
    for threads in 1 3; do
        churn 5000 100 60 --threads $threads
        expect_churn e34ac69cf9d7fb38 23e65015fdc45082 d8ec4ee4e6e7732d 439583a7537b80df 104da56a08b97f54
    done
}

test_nearly_all_change() {
    churn 5000 900 60
    expect_churn 029726342f2815b5 05428974257240ff 49ad7513cb6280df c8c2fc54482fe482 7bcd3284a85e1ce6
}

test_half_of_a_large_world_changes() {
    churn 70000 500 30
    expect_churn 8f86e05a50f8ba3f 1a581d79ad9c3f15 53f57eed8d772490 3ca9c315d2bbe7b2 11effc3853133d3b
}

test_a_save_of_1_0_goes_on_as_it_did() {
    churn 200 100 45 --load "$here/churn.tws"
    expect_churn 9d468599b828e888 d9370e6940b02ce3 9d6fe0fcba234d12 7017f27aa4fd5be4 3ab816bb6255540d
}

test_a_recording_of_1_0_replays() {
    run "$TICKWELL" replay "$here/churn.ini" "$here/churn.twr"
    expect_status 0
    expect_stdout "90 steps verified" "checksum 9d468599b828e888"
}

test_a_build_with_the_headers_of_1_0_gives_the_same() {
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -std=c11 -shared -fPIC -I"$TEST_SOURCE_DIR/tests/abi/1.0/include" "$here/churn.c" \
        -o churn.so $(pkg-config --libs tickwell)
    TICKWELL_PLUGIN_PATH=$PWD churn 5000 100 60
    expect_churn e34ac69cf9d7fb38 23e65015fdc45082 d8ec4ee4e6e7732d 439583a7537b80df 104da56a08b97f54
}

test_the_pond() {
    run "$TICKWELL" run "$TEST_SOURCE_DIR/config/world.ini" --headless --ticks 300
    expect_stdout "checksum 9e4f975669235c35"
}

test_the_epidemic() {
    run "$TICKWELL" run "$TEST_SOURCE_DIR/config/epidemic.ini" --ticks 40
    expect_stdout "checksum bbf03175a59a5be3"
}

run_tests
