# shellcheck shell=bash
# The names of keys under several layouts, on an X server of the test's own.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

unset DISPLAY WAYLAND_DISPLAY WAYLAND_SOCKET XMODIFIERS
export XDG_RUNTIME_DIR=$suite_folder DBUS_SESSION_BUS_ADDRESS=unix:path=$suite_folder/no-bus
export DBUS_SYSTEM_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS
export SDL_VIDEODRIVER=x11 SDL_RENDER_DRIVER=software SDL_FRAMEBUFFER_ACCELERATION=0
# SDL unloads the libraries of the display, whose memory then counts as leaked.
export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0

find_window() {
    kill -0 "$pid" || fail "the run has ended: $(<"$STDERR")"
    window=$(xdotool search --onlyvisible --name Tickwell)
}

# names LAYOUT EXPECTED: of the keys that have q, w, a, the full stop and space on a US keyboard.
names() {
    require_plugin sdl
    require Xvfb xdotool setxkbmap
    compile_plugin typist.so "$TEST_SOURCE_DIR/tests/portable/fixtures/typist.c"
    Xvfb -displayfd 3 -nolisten tcp -noreset -screen 0 320x240x24 3>display 2>xvfb.log &
    wait_until test -s display
    DISPLAY=:$(<display)
    export DISPLAY
    # The first key from xdotool makes its keyboard the current one, with a layout of its own.
    xdotool key 65
    setxkbmap "$1"
    world '[world]' 'renderer = sdl' '[plugin.typist]' '[plugin.sdl]' 'width = 99' 'height = 99'
    start run
    wait_until find_window
    xdotool mousemove --window "$window" 50 50 windowfocus --sync "$window" key 24 25 38 60 65 Escape
    finish
    expect_status 0
    expect_equal "$(sed -n 's/.*key <\(.*\)>/\1/p' "$STDERR" | paste -sd ' ')" "$2"
}

run_case russian names ru 'q w a . space'
run_case greek names gr 'q w a . space'
run_case hebrew names il 'q w a . space'
run_case french_keeps_its_own names fr 'a z q : space'
run_tests
