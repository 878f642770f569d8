# shellcheck shell=bash
# The sdl plugin's sound, gamepads, typed text, fonts and atlases. Its sound goes to a file.
. "$TEST_SOURCE_DIR/tests/render/common.sh"

export SDL_DISKAUDIOFILE=heard.raw

write_arcade_world() {
    require_plugin sdl
    ignore_video_leaks
    export SDL_VIDEODRIVER=dummy
    printf '%s\n' '[world]' 'renderer = sdl' 'max_catch_up = 10000' '[plugin.sdl]' 'width = 64' \
        'height = 64' '[plugin.arcade]' "$@" >world.ini
    # 1024 samples of 16448, in one channel at 48 kHz.
    printf 'RIFF\x24\x08\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x80\xbb\0\0\0\x77\1\0\2\0\x10\0data\0\x08\0\0' >hum.wav
    head -c 2048 /dev/zero | tr '\0' @ >>hum.wav
}

# Prints how many frames of each loudness were played: COUNT LEFT RIGHT, in thousands.
heard() {
    od -An -v -td2 -w4 heard.raw |
        awk '$1 || $2 { n[int($1 / 1000) " " int($2 / 1000)]++ } END { for (k in n) print n[k], k }'
}

has_heard() {
    [[ -s heard.raw ]] && heard | awk -v least="$1" '{ n += $1 } END { exit n < least }'
}

play_until_heard() {
    "$TICKWELL" run "${@:2}" >"$STDOUT" 2>"$STDERR" &
    game=$!
    wait_until has_heard "$1"
    kill -INT "$game"
    wait "$game" || true
    expect_not_in "$STDERR" warning: error:
}

expect_one_warning() {
    expect_status 0
    expect_equal "$(wc -l <"$STDERR") line" "1 line"
    expect_stderr warning "$@"
}

test_an_effect_is_played_once_on_its_side_and_not_in_the_replay() {
    write_arcade_world 'effect = hum.wav' 'pan = 1'
    SDL_AUDIODRIVER=disk play_until_heard 1024 --record run.twr --set plugin.arcade.action.fire=x
    expect_equal "$(heard)" "1024 0 16"
    rm heard.raw
    echo 'action.fire = pad a' >>world.ini
    SDL_AUDIODRIVER=disk run "$TICKWELL" replay world.ini run.twr
    expect_status 0
    expect_not_in "$STDERR" warning
    [[ ! -e heard.raw ]] || fail "the replay opened the sound device"
}

test_music_repeats_at_its_volume_times_the_setting() {
    write_arcade_world 'music = hum.wav'
    SDL_AUDIODRIVER=disk play_until_heard 4096 --set plugin.sdl.volume=0.5
    expect_equal "$(heard | cut -d' ' -f2-)" "4 4"
}

hears() {
    [[ -s heard.raw ]] && heard | grep " $1\$" >/dev/null
}

test_music_and_actions_follow_a_reload() {
    write_arcade_world 'music = hum.wav' 'action.fire = x'
    start_display
    SDL_AUDIODRIVER=disk open_window --watch
    wait_until hears "8 8"
    sed -i 's/^action.fire = x/action.fire = y/; s/^width = 64/volume = 0.5/' world.ini
    wait_until hears "4 4"
    xdotool mousemove --window "$window" 10 10 key y
    wait_until grep -q "fire 1" "$STDERR"
    close_window
    expect_not_in "$STDERR" warning: error:
}

test_the_sound_device_is_left_alone_unless_something_is_to_be_heard() {
    write_arcade_world
    export SDL_AUDIODRIVER=disk
    "$TICKWELL" run --ticks 3
    echo 'effect = hum.wav' >>world.ini
    "$TICKWELL" run --ticks 3 --headless
    "$TICKWELL" run --ticks 3 --set plugin.sdl.window=no
    "$TICKWELL" run --ticks 3 --set plugin.sdl.volume=0
    "$TICKWELL" check world.ini
    [[ ! -e heard.raw ]] || fail "the sound device was opened"
}

test_a_missing_device_or_sound_gives_one_warning() {
    write_arcade_world 'effect = hum.wav'
    SDL_AUDIODRIVER=alsa AUDIODEV=no-such-card run "$TICKWELL" run --ticks 3
    expect_one_warning "no sound device"
    run "$TICKWELL" run --ticks 3 --set plugin.arcade.music=absent.ogg
    expect_one_warning '"absent.ogg"' "No such file"
    echo 'no sound at all' >hum.wav
    run "$TICKWELL" run --ticks 3
    expect_one_warning 'cannot load the sound "hum.wav"'
}

test_a_gamepad_comes_is_used_and_goes() {
    write_arcade_world 'action.fire = pad left stick up, pad1 b' '[plugin.hands]'
    # shellcheck disable=SC2046 # a list of words
    compile_plugin hands.so "$TEST_SOURCE_DIR/tests/render/fixtures/hands.c" \
        $(pkg-config --cflags --libs sdl2)
    # Only the virtual one, which has no vendor.
    export SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS=1 SDL_GAMECONTROLLER_IGNORE_DEVICES_EXCEPT=0x0000/0x0000
    run "$TICKWELL" run --ticks 22
    expect_status 0
    expect_equal "$(sed -n 's/.*arcade: //p' "$STDERR" | paste -sd,)" \
        "gamepad there,fire 0.6,fire 0.0,fire 1.0,gamepad gone,fire 0.0,gamepad there,fire 1.0"
}

test_typed_text_has_its_case_its_backspace_and_its_return() {
    write_arcade_world 'types = yes'
    start_display
    open_window
    xdotool mousemove --window "$window" 10 10 key space
    wait_until grep -q "fire 1" "$STDERR"
    xdotool key shift+h i BackSpace Return
    wait_until grep -q "typed 0a" "$STDERR"
    close_window
    expect_match <(sed -n 's/.*typed //p' "$STDERR" | paste -sd' ') '48 69 08 0a$'
}

# write_scene_world COMPONENTS...: a frame of 200 by 100, with an entity for each.
write_scene_world() {
    require_plugin sdl
    build_tool pixel SDL2_image
    printf '%s\n' '[world]' 'renderer = sdl' 'scenes = scene.json' '[plugin.draw]' '[plugin.sdl]' \
        'width = 200' 'height = 100' 'window = no' 'screenshot = frame.png' >world.ini
    local entries=() number=0
    for components; do
        entries+=("\"e$((number += 1))\": {\"components\": {$components}}")
    done
    (IFS=, && echo "{\"entities\": {${entries[*]}}}") >scene.json
}

sprite_at() {
    echo "\"Position\": {\"x\": $1, \"y\": 20}, \"Sprite\": {\"width\": 40, \"height\": 40},
        \"tw_image\": {\"name\": \"a-sheet-of-four-squares-with-a-long-name.svg\"}" | tr -d '\n'
}

test_atlas_frames_and_flips_show_the_right_pixels() {
    write_scene_world "$(sprite_at 20), \"tw_flip\": {\"x\": true}" \
        "$(sprite_at 60), \"tw_flip\": {\"y\": true}" \
        "$(sprite_at 100), \"tw_atlas\": {\"width\": 10, \"height\": 10, \"frame\": 2}" \
        "$(sprite_at 140), \"tw_atlas\": {\"y\": 10}, \"tw_flip\": {\"x\": true}"
    cat >a-sheet-of-four-squares-with-a-long-name.svg <<'END'
<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">
<rect width="10" height="10" fill="#f00"/><rect x="10" width="10" height="10" fill="#0f0"/>
<rect y="10" width="10" height="10" fill="#00f"/><rect x="10" y="10" width="10" height="10" fill="#ff0"/>
</svg>
END
    "$TICKWELL" run --ticks 1 --set plugin.sdl.smooth=no
    expect_equal "$(for x in 10 50 81 118 130 150; do pixel frame.png $x 10; done | paste -sd' ')" \
        "00ff00 0000ff 0000ff 0000ff ffff00 0000ff"
    rm ./*.svg
    run "$TICKWELL" run --ticks 3
    expect_one_warning "cannot load the image" "long-name.svg" "No such file"
    expect_equal "$(pixel frame.png 10 10)" ffffff
}

# A full block in the lower right corner, at the end of a line.
write_text_world() {
    write_scene_world "\"tw_text\": {\"text\": \"$1█\", \"size\": $2, \"anchor_x\": 1,\
        \"anchor_y\": 1, \"on_screen\": true}"
    "$TICKWELL" run --ticks 2 2>"$STDERR"
    ! grep -q 'install a font' "$STDERR" || skip "needs a font"
}

test_measured_text_ends_where_it_is_anchored() {
    write_text_world 'AVA, first\nWiggly  ' 20
    expect_equal "$(pixel frame.png 197 90) $(pixel frame.png 178 90)" "ffffff 000000"
    write_text_world "$(printf 'W%.0s' {1..250})" 300
    expect_equal "$(pixel frame.png 190 20)$(<"$STDERR")" ffffff
}

test_a_font_is_a_file_or_a_family_and_a_missing_one_gives_one_warning() {
    write_text_world 'iii' 20
    mv frame.png usual.png
    for font in absent.ttf 'No Such Family' scene.json; do
        run "$TICKWELL" run --ticks 3 --set "plugin.sdl.font=$font"
        expect_one_warning "cannot load the font \"$font\""
        cmp frame.png usual.png
    done
    run "$TICKWELL" run --ticks 1 --set plugin.sdl.font=monospace
    expect_equal "$(<"$STDERR")" ""
    ! cmp -s frame.png usual.png || fail "monospace looks like the usual font"
    echo "<fontconfig><cachedir>$PWD</cachedir></fontconfig>" >no-fonts.conf
    FONTCONFIG_FILE=$PWD/no-fonts.conf run "$TICKWELL" run --ticks 3
    expect_one_warning "text is left out"
}

run_tests
