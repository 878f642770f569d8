# shellcheck shell=bash
# Plugins built with the kept headers of release 1.1, and files that 1.1 wrote. The expected values
# never change.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

here=$TEST_SOURCE_DIR/tests/abi/harbour
kept=$TEST_SOURCE_DIR/tests/abi/1.1/include
export TICKWELL_PLUGIN_PATH=.:$suite_folder:$TICKWELL_PLUGIN_PATH

# build NAME INCLUDE_FOLDER OUTPUT_FOLDER: with those headers and no others of Tickwell's.
build() {
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -std=c11 -ffp-contract=off -Werror=implicit-function-declaration -shared -fPIC -I"$2" \
        "$here/$1.c" -o "$3/$1.so" $(pkg-config --libs tickwell) -lm
}

# harbour COMMAND ARGUMENT...
harbour() {
    [[ -f $suite_folder/harbour.so ]] || build harbour "$kept" "$suite_folder"
    run "$TICKWELL" "$1" "$here/world.ini" "${@:2}"
    expect_status 0
}

expect_step_40() {
    expect_stdout "step 40 " "checksum 3da2729f891cd693"
    expect_equal "$(<"$STDERR")" "harbour: 39 repairs, 157 towed, 93 sighted, 1 launched"
}

test_the_world_and_its_scene_run_as_they_did() {
    harbour run --ticks 40 --set plugin.stats.file=table.csv
    expect_step_40
    expect_equal "$(xargs <table.csv)" \
        "step,flags,hull,towed 0,1,10,0 10,1,14.333333333333334,35 20,2,19.333333333333332,75 30,3,20,125 40,1,24,157"
}

test_the_source_gives_the_same_with_todays_headers() {
    build harbour "$TEST_SOURCE_DIR/sdk" .
    harbour run --ticks 40
    expect_step_40
}

test_the_save_goes_on_as_it_did() {
    grep -aoE '\((names|parents|sparse|watched)\)|settings|@beach|SAILING|Sunk|tw_layer' \
        "$here/step-20.tws" | LC_ALL=C sort -u | xargs >parts
    expect_in parts "(names) (parents) (sparse) (watched) @beach SAILING Sunk settings tw_layer"
    harbour run --load "$here/step-20.tws" --ticks 20
    expect_step_40
}

test_the_recording_replays() {
    harbour replay "$here/steps-0-40.twr"
    expect_stdout "40 steps verified"
    expect_step_40
}

test_the_dump_loads_as_a_scene() {
    harbour run --set world.scenes="$here/step-20.json" --ticks 10
    expect_stdout "checksum 3eec5cf2fb8ad41b"
}

test_a_user_of_net_runs() {
    require_plugin net
    build ferry "$kept" .
    printf '[plugin.%s]\n' net ferry >world.ini
    run "$TICKWELL" run --ticks 10
    expect_status 0
    expect_equal "$(<"$STDERR")" "ferry: players 1, heading 30"
}

test_a_user_of_shard_runs() {
    require_plugin shard
    build convoy "$kept" .
    run "$TICKWELL" run "$here/convoy.ini" --ticks 4
    expect_status 0
    expect_stderr "convoy: 30 crates, from 6 to 9, on 1 rank with halo 2" "4 have set out"
    expect_stdout "shared checksum 098ca6d94d92d9d5"
}

test_a_save_of_shard_goes_on() {
    require_plugin shard
    build convoy "$kept" .
    run "$TICKWELL" run "$here/convoy.ini" --load "$here/convoy-2.tws" --ticks 2
    expect_status 0
    expect_not_in "$STDERR" "have set out"
    expect_stdout "shared checksum 098ca6d94d92d9d5"
}

run_tests
