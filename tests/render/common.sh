# shellcheck shell=bash
# For the tests of the sdl plugin.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# Keep SDL away from the desktop of whoever runs the tests, and its graphics and sound drivers.
unset DISPLAY WAYLAND_DISPLAY WAYLAND_SOCKET SDL_VIDEODRIVER XMODIFIERS
export XDG_RUNTIME_DIR=$suite_folder
export DBUS_SESSION_BUS_ADDRESS=unix:path=$suite_folder/no-bus
export DBUS_SYSTEM_BUS_ADDRESS=$DBUS_SESSION_BUS_ADDRESS
export SDL_RENDER_DRIVER=software SDL_FRAMEBUFFER_ACCELERATION=0 SDL_AUDIODRIVER=dummy

# build_tool NAME PACKAGE
build_tool() {
    pkg-config --exists "$2" || skip "needs $2"
    # shellcheck disable=SC2046 # a list of words
    [[ -x $suite_folder/$1 ]] || $CC "$TEST_SOURCE_DIR/tests/render/fixtures/$1.c" \
        -o "$suite_folder/$1" $(pkg-config --cflags --libs "$2")
}

pixel() {
    "$suite_folder/pixel" "$@"
}

# SDL unloads the libraries that it looks for a display with, and their memory then counts as
# leaked. The cases with `window = no` check this plugin's own.
ignore_video_leaks() {
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
}

start_display() {
    require_plugin sdl
    require Xvfb xdotool
    build_tool close_window x11
    Xvfb -displayfd 3 -nolisten tcp -noreset -screen 0 800x600x24 3>display 2>xvfb.log &
    wait_until test -s display
    DISPLAY=:$(<display)
    export DISPLAY SDL_VIDEODRIVER=x11
    ignore_video_leaks
}

find_window() {
    kill -0 "$game" || fail "the run has ended: $(<"$STDERR")"
    window=$(xdotool search --onlyvisible --name "$1")
}

open_window() {
    "$TICKWELL" run "$@" >"$STDOUT" 2>"$STDERR" &
    game=$!
    wait_until find_window Tickwell
}

close_window() {
    "$suite_folder/close_window" "$window"
    wait "$game" || fail "closing the window gave status $?"
}
