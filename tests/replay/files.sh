# shellcheck shell=bash
# Saves, dumps, recordings and screenshots in awkward places, and read back in other ways.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

write_world() {
    echo '{"entities": {"ann": {"components": {"Place": {}, "Push": {}}}}}' >scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.walker]' >world.ini
}

# mounted SCRIPT: runs it with mounts of its own, where "$0" is the command.
mounted() {
    require unshare
    unshare -rm mount --bind . . 2>/dev/null || skip "mounting is not allowed"
    run unshare -rm bash -ec "$1" "$TICKWELL"
}

# writes_onto_mounts SCRIPT: the script prepares the folder "box" before the files are mounted in it.
writes_onto_mounts() {
    write_world
    mkdir box
    for file in save dump record; do
        seq 20000 >$file
        touch box/$file
    done
    mounted "$1"'
        for file in save dump record; do mount --bind $file box/$file; done
        "$0" run --ticks 9 --save box/save --dump box/dump --record box/record'
    expect_status 0
    expect_equal "$(ls -A box | xargs)" "dump record save"
    run "$TICKWELL" run --ticks 9 --save plain.save --dump plain.dump --record plain.record
    for file in save dump record; do
        cmp $file plain.$file
    done
}

test_a_mounted_file_is_written() {
    writes_onto_mounts :
}

test_a_mounted_file_in_a_read_only_folder_is_written() {
    writes_onto_mounts 'mount --bind box box; mount -o remount,bind,ro box'
}

test_a_full_disk_leaves_a_mounted_file_as_it_was() {
    write_world
    sed -i 's/"components"/"count": 5000, &/' scene.json
    mkdir small
    touch dump
    mounted 'mount -t tmpfs -o size=16k none small; echo old >small/dump; mount --bind small/dump dump
        trap "cp small/dump left" EXIT; "$0" run --ticks 1 --dump dump'
    expect_status 1
    expect_stderr "dump: cannot write: No space left"
    expect_equal "$(<left)" old
}

test_a_screenshot_goes_through_a_symbolic_link() {
    require_plugin sdl
    printf '%s\n' '[world]' 'renderer = sdl' '[plugin.sdl]' 'window = no' 'width = 20' \
        'height = 10' 'screenshot = link.png' >world.ini
    echo old >real.png
    chmod 600 real.png
    ln -s real.png link.png
    run "$TICKWELL" run --ticks 1
    expect_status 0
    expect_equal "$(readlink link.png) $(stat -c %a real.png)" "real.png 600"
    expect_equal "$(head -c 4 real.png | tail -c 3) $(tail -c 8 real.png | head -c 4)" "PNG IEND"
}

test_a_recording_replays_from_a_pipe() {
    write_world
    run "$TICKWELL" run --ticks 2000 --record a.twr
    run "$TICKWELL" replay world.ini <(cat a.twr) --from 1900
    expect_status 0
    expect_stdout ": 200 steps verified"
}

test_a_save_under_another_seed_or_rate_loads_with_a_warning() {
    write_world
    run "$TICKWELL" run --ticks 2 --save a.tws --set world.seed=7
    run "$TICKWELL" run --ticks 2 --load a.tws --set world.seed=7
    expect_equal "$(<"$STDERR")" ""
    run "$TICKWELL" run --ticks 2 --load a.tws --set world.fixed_rate=50
    expect_status 0
    expect_stderr "a.tws: saved with world.seed=7, but here it is 0" \
        "a.tws: saved with world.fixed_rate=60, but here it is 50"
}

run_tests
