# shellcheck shell=bash
# `tickwell new`, the tutorial, and the agreement of --help, the manual pages and completion.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

docs=$TEST_SOURCE_DIR/docs

test_new_never_overwrites_and_leaves_nothing_half_made() {
    mkdir fish
    echo mine >fish/world.ini
    run "$TICKWELL" new fish
    expect_status 2
    expect_stderr 'fish/world.ini exists already'
    expect_equal "$(ls -A fish) $(<fish/world.ini)" "world.ini mine"
}

test_new_takes_the_name_from_the_end_of_a_path() {
    mkdir 'my work'
    "$TICKWELL" new 'my work/Sea-life/'
    expect_in 'my work/Sea-life/Sea-life.c' 'TW_PLUGIN("Sea-life"'
    expect_equal "$(grep -rh 'starter\|@[A-Z]*@' 'my work' | grep -v '^-I/\|^PKG_CONFIG = .*}/')" ""
}

test_new_tells_editors_where_the_headers_are() {
    "$TICKWELL" new fish
    expect_equal "$(sed -n 's/^-I//p' fish/compile_flags.txt)" \
        "$(pkg-config --variable=includedir "$TEST_BUILD_DIR/tickwell.pc")"
}

test_make_check_says_when_check_is_missing() {
    require make
    "$TICKWELL" new fish
    run env PKG_CONFIG_LIBDIR="$PWD" make -C fish check CFLAGS=-O0
    expect_status 2
    expect_stderr 'The tests need the library Check, which is not installed'
    expect_not_in "$STDERR" 'check.h' 'check.pc'
}

test_new_prints_its_folder_without_control_characters() {
    mkdir $'\e[1m'
    run "$TICKWELL" new $'\e[1m/fish'
    expect_status 0
    expect_stdout 'In \x1b[1m/fish,'
}

test_new_refuses_what_cannot_name_a_plugin() {
    for name in 'two words' a.b 9lives host '' absent/fish; do
        run "$TICKWELL" new "$name"
        expect_status 2
    done
    expect_equal "$(ls -A)" ""
}

# new_project TEMPLATE: makes one, and goes into it once its own checks have passed.
new_project() {
    require make
    "$TICKWELL" new my-own --template "$1"
    cd my-own
    run make check CFLAGS="$CFLAGS -O0 -Werror"
    expect_status 0
    expect_stdout 'Checks: 2, Failures: 0, Errors: 0'
    expect_not_in "$STDERR" warning
    expect_in scene.json '"$schema": "./scene.schema.json"'
    expect_in scene.schema.json json-schema.org
}

test_the_game_template_passes_its_checks_and_goes_on_from_a_save() {
    new_project game
    "$TICKWELL" run --headless --ticks 5 --save game.tws
    run "$TICKWELL" run --headless --ticks 1 --load game.tws --dump -
    expect_stdout '"camera"' 'Return starts'
}

test_the_model_template_passes_its_checks_and_can_be_swept() {
    new_project model
    run "$TICKWELL" sweep --vary plugin.my-own.telling=0,1 --ticks 20 --set plugin.my-own.boredom=0
    expect_status 0
    expect_stdout run,plugin.my-own.telling,seed,step,heard,most_told
    expect_match "$STDOUT" '^1,0,1,20,[0-9.]*,0[^0-9]*$'
    expect_match "$STDOUT" '^2,1,1,20,[0-9.]*,[1-9]'
}

test_new_refuses_an_unknown_template_and_a_name_that_its_world_has() {
    run "$TICKWELL" new fish --template gam
    expect_status 2
    expect_stderr 'no template "gam"; the templates are plain, game and model'
    run "$TICKWELL" new Grid --template model
    expect_status 2
    expect_stderr 'uses the bundled plugin "Grid"'
    expect_equal "$(ls -A)" ""
}

# apply_diff FILE: the block's lines without "+" must be in the file, and become those without "-".
apply_diff() {
    local old new text
    old=$(sed -n 's/^[ -]//p' <<<"$block")
    new=$(sed -n 's/^[ +]//p' <<<"$block")
    text=$(<"$1")
    expect_in "$1" "$old"
    printf '%s\n' "${text/"$old"/"$new"}" >"$1.new"
    mv "$1.new" "$1"
}

# Whether a line has been printed since the last one that was looked for.
has_come() {
    local number
    number=$(tail -n +$((seen + 1)) "$STDOUT" | grep -nFm1 -- "$1") || return 1
    seen=$((seen + ${number%%:*}))
}

follow_block() {
    local line
    case $1 in
    sh) eval "$block" >>"$STDOUT" 2>&1 ;;
    'sh background')
        eval "exec $block" >>"$STDOUT" 2>&1 &
        pid=$!
        ;;
    'diff '*) apply_diff "${1#* }" ;;
    text) while IFS= read -r line; do wait_until has_come "$line"; done <<<"${block%$'\n'}" ;;
    *) fail "a block of unknown kind: $1" ;;
    esac
}

test_the_tutorial_can_be_followed() {
    local kind='' block='' line seen=0
    require make
    touch "$STDOUT" "$STDERR"
    while IFS= read -r -u 3 line; do
        if [[ $line != '```'* ]]; then
            block+=$line$'\n'
        elif [[ -z $kind ]]; then
            kind=${line#'```'} block=''
        else
            follow_block "$kind"
            kind=''
        fi
    done 3<"$docs/tutorial.md"
    kill -INT "$pid"
    finish
    expect_status 0
    # A busy machine may make a run in real time fall behind.
    grep -v 'the world is falling behind' "$STDOUT" >printed
    expect_not_in printed warning
    expect_equal "$(grep -c 'bounce 1 at' "$STDOUT")" 1
}

options_in() {
    grep -oE -- '--[a-z][a-z-]*' | sort -u
}

commands() {
    "$TICKWELL" --help | sed -n 's/^tickwell \([a-z]*\) .*/\1/p'
}

# complete_words WORD...: what completion offers for the last word.
complete_words() {
    COMP_WORDS=(tickwell "$@") COMP_CWORD=$#
    _tickwell tickwell "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

test_help_manual_and_completion_agree() {
    local command option manual
    . "$docs/tickwell.bash"
    manual=$(sed -n '/^\.TP/{n;s/\\-/-/g;p}' "$docs/tickwell.1")
    for option in $("$TICKWELL" --help | options_in); do
        options_in <<<"$manual" | grep -qx -- "$option" || fail "tickwell.1 lacks $option"
    done
    expect_equal "$(complete_words '')" "$(commands | xargs) --help --version"
    for command in $(commands); do
        expect_match <(echo "$manual") "^\.B $command\$"
        expect_equal "$(complete_words "$command" - | options_in)" \
            "$("$TICKWELL" "$command" --help | options_in)"
    done
}

test_every_option_in_the_manuals_exists() {
    local known
    known=$("$TICKWELL" --help | options_in)
    sed 's/\\-/-/g' "$docs/tickwell.1" "$docs/world.ini.5" "$docs/command.md" | options_in >described
    expect_in described --ticks --allow-dropping
    expect_equal "$(comm -23 described - <<<"$known")" ""
}

test_completion_offers_the_files_that_fit() {
    . "$docs/tickwell.bash"
    touch pond.ini pond.json
    expect_equal "$(complete_words run p)" pond.ini
    expect_equal "$(complete_words run --fast p)" pond.ini
    expect_equal "$(complete_words run --dump p)" 'pond.ini pond.json'
    expect_equal "$(complete_words run --ticks '')" ''
    expect_equal "$(complete_words new fish --template '')" 'plain game model'
    expect_equal "$(complete_words check --schema pond.j)" pond.json
}

# keys_taken SECTION: those that the program lists when it meets an unknown one.
keys_taken() {
    world "[$1]" 'zzz = 1'
    run "$TICKWELL" check
    sed -n 's/.*; it takes //p' "$STDERR" | tr -d , | xargs -n1 | sort
}

test_both_manuals_have_each_key_of_world_ini_under_its_section() {
    local section key keys
    for section in world systems system.PLUGIN.SYSTEM group.NAME; do
        keys=$(keys_taken "$section")
        expect_match <(echo "$keys") '^[a-z]'
        expect_equal "$keys" "$(sed -n "/^\.SS \[$section\]/,/^\.S[SH]/{/^\.TP/{n;p}}" \
            "$docs/world.ini.5" | grep -oE '[a-z_]+' | sort)"
        sed -n "/^## .*\[$section\]/,/^## /p" "$docs/world-ini.md" >described
        for key in $keys; do
            expect_in described "\`$key\`"
        done
    done
}

run_tests
