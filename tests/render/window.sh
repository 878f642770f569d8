# shellcheck shell=bash
# The sdl plugin: in memory, with no display, and in a window on an X server of the test's own.
. "$TEST_SOURCE_DIR/tests/render/common.sh"

POND=("$TEST_SOURCE_DIR/config/world.ini" --set plugin.pond.fish=200
    --set plugin.sdl.width=640 --set plugin.sdl.height=360)

checksum() {
    grep -Eo 'checksum [0-9a-fx]+' "$1"
}

write_easel_world() {
    require_plugin sdl
    printf '%s\n' '[world]' 'renderer = sdl' '[plugin.easel]' '[plugin.sdl]' 'width = 200' \
        'height = 100' 'screenshot = frame.png' >world.ini
    cat >flag.svg <<'END'
<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">
<rect width="20" height="20" fill="#ff00ff"/><rect x="20" width="20" height="20" fill="#00ffff"/>
</svg>
END
}

test_a_frame_is_saved_without_a_display_and_has_the_right_pixels() {
    ignore_video_leaks
    write_easel_world
    build_tool pixel SDL2_image
    run "$TICKWELL" run --ticks 2
    expect_status 0
    expect_equal "$(pixel frame.png)" 200x100
    expect_equal "background $(pixel frame.png 100 90)" "background 000040"
    expect_equal "turned $(pixel frame.png 25 37) $(pixel frame.png 37 25)" "turned ff0000 000040"
    expect_equal "circle $(pixel frame.png 75 8) $(pixel frame.png 58 8)" "circle 00ff00 000040"
    expect_equal "line $(pixel frame.png 40 75) $(pixel frame.png 40 82)" "line ffff00 000040"
    expect_equal "sprite $(pixel frame.png 115 25) $(pixel frame.png 135 25)" "sprite ff00ff 00ffff"
    pixel frame.png 175 25 >blended
    expect_match blended '^(7f|80)(7f|80)(9e|9f|a0)$'
    grep -q 'text is left out' "$STDERR" || expect_equal "text $(pixel frame.png 155 85)" "text ff8000"
}

test_an_unwritable_screenshot_fails_by_name() {
    write_easel_world
    run "$TICKWELL" run --ticks 1 --set plugin.sdl.window=no --set plugin.sdl.screenshot=no/a.png
    expect_status 1
    expect_stderr "cannot write" "no/a.png"
    expect_not_in "$STDOUT" "1 tick"
    run "$TICKWELL" run --ticks 1 --set plugin.sdl.window=no --set plugin.sdl.screenshot=/dev/full
    expect_status 1
    expect_stderr "/dev/full: cannot write: No space left"
}

test_no_display_stops_an_endless_run_and_only_warns_a_counted_one() {
    ignore_video_leaks
    require_plugin sdl
    run timeout 60 "$TICKWELL" run "${POND[@]}"
    expect_status 1
    expect_stderr "no display" "use --headless"
    run "$TICKWELL" run "${POND[@]}" --ticks 5
    expect_status 0
    expect_stderr "no display" "--headless"
    expect_stdout "5 ticks"
}

test_check_opens_nothing() {
    write_easel_world
    run "$TICKWELL" check world.ini
    expect_status 0
    expect_equal "$(<"$STDERR")" ""
    [[ ! -e frame.png ]] || fail "check wrote a screenshot"
}

test_drawing_needs_a_renderer_or_headless() {
    echo '[plugin.easel]' >world.ini
    run "$TICKWELL" run --ticks 1
    expect_status 1
    expect_stderr easel.paint "no renderer"
    run "$TICKWELL" run --ticks 1 --headless
    expect_status 0
}

test_a_renderer_that_provides_none_is_refused() {
    printf '%s\n' '[world]' 'renderer = motion' >world.ini
    run "$TICKWELL" check world.ini
    expect_status 2
    expect_stderr 'world.ini:2: plugin "motion" is named as the renderer, but does not provide one'
}

test_the_pond_has_the_same_checksum_under_sdl_and_the_mock() {
    require_plugin sdl
    "$TICKWELL" run "${POND[@]}" --ticks 60 --headless >mock
    "$TICKWELL" run "${POND[@]}" --ticks 60 --set plugin.sdl.window=no >sdl
    expect_match mock checksum
    expect_equal "$(checksum sdl)" "$(checksum mock)"
}

test_a_click_in_the_window_becomes_food() {
    start_display
    open_window "${POND[@]}" --set plugin.pond.food=0 --set plugin.pond.hunters=0 --trace Food
    xdotool mousemove --window "$window" 480 180 click 1
    wait_until grep -q Food "$STDERR"
    close_window
    expect_stderr "1 clicks"
}

test_a_run_played_by_hand_replays_without_a_display() {
    start_display
    open_window "${POND[@]}" --set plugin.pond.food=0 --set plugin.pond.hunters=0 --trace Food \
        --record played.twr --dump played.json
    xdotool mousemove --window "$window" 480 180 key space click 1 key s key space
    wait_until grep -q Food "$STDERR"
    close_window
    unset DISPLAY SDL_VIDEODRIVER
    run "$TICKWELL" replay "${POND[0]}" played.twr --dump replayed.json
    expect_status 0
    expect_stderr "1 clicks"
    cmp played.json replayed.json
}

test_the_window_survives_a_resize_and_a_reload_and_closes_cleanly() {
    write_easel_world
    build_tool pixel SDL2_image
    start_display
    # A busy machine must not cause a warning that the world is falling behind.
    open_window --watch --set world.max_catch_up=10000
    local first=$window
    xdotool windowsize --sync "$window" 400 200
    echo 'title = Renamed' >>world.ini
    wait_until find_window Renamed
    expect_equal "$window" "$first"
    close_window
    expect_not_in "$STDERR" warning error
    expect_equal "$(pixel frame.png)" 400x200
    expect_equal "$(pixel frame.png 230 50)" ff00ff
}

run_tests
