# shellcheck shell=bash
# How world.ini is read, and how each kind of bad input is refused.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

clean_world() {
    counter_scene scene.json
    world '[world]' 'fixed_rate = 50' 'scenes = scene.json' '[plugin.parrot]' 'text = two words' \
        'number = 2.5' 'flag = true' 'list = a, b' '[systems]' 'order = parrot.rest, parrot.act' \
        '[system.parrot.count]' 'every = 2'
}

outcome() {
    "$TICKWELL" check && "$TICKWELL" run --ticks 10 --dump -
}

# same_result FILTER...: the clean file, put through the filter, gives the same world.
same_result() {
    clean_world
    outcome >expected 2>&1
    expect_in expected 'text <two words>' 'number 2.5' 'flag 1' 'item <b>' '"steps": 5' '(0.2 s)'
    "$@" <world.ini >varied
    cmp -s varied world.ini && fail "the filter changed nothing"
    mv varied world.ini
    outcome >actual 2>&1 || fail "$(<actual)"
    diff expected actual
}

with_bom() { printf '\xEF\xBB\xBF' && cat; }
without_last_newline() { printf %s "$(cat)"; }
with_long_comments() { sed "s/\$/ ; $(printf '%0300d' 0) number = 9/"; }

run_case crlf same_result sed 's/$/\r/'
run_case cr_alone same_result tr '\n' '\r'
run_case bom same_result with_bom
run_case no_last_newline same_result without_last_newline
run_case utf16 same_result iconv -t UTF-16
run_case utf16_without_bom same_result iconv -t UTF-16BE
run_case upper_case_names same_result sed -E 's/^[^=]*/\U&/'
run_case indentation same_result sed 's/^/\t  /'
run_case no_spaces same_result sed 's/ = /=/'
run_case colons same_result sed 's/ = /: /'
run_case wide_gaps same_result sed "s/ = /$(printf '%300s' '')= /"
run_case no_break_spaces same_result sed 's/ = /\xC2\xA0=\xC2\xA0/; s/, /,\xC2\xA0/; s/$/\xC2\xA0/'
run_case double_quotes same_result sed -E 's/= (.*)/= "\1" ; note/'
run_case single_quotes same_result sed -E "s/= (.*)/= '\1'/"
run_case curly_quotes same_result sed -E 's/= (.*)/= “\1”/'
run_case quoted_items same_result sed -E 's/= (.*), (.*)/= "\1", "\2",/'
run_case hash_comments same_result sed 's/$/ # note = 1/'
run_case long_comments same_result with_long_comments
run_case continued_values same_result sed 's/, /, ; note\n; more\n\n    /; s/two /two\n  /'
run_case values_on_the_next_line same_result sed 's/= /=\n  /'
run_case whole_numbers_with_a_point same_result sed 's/every = 2/every = 2.0/'
run_case yes_for_true same_result sed 's/true/Yes/'

test_comment_marks_can_be_part_of_a_value() {
    world '[plugin.parrot]' 'text = "a ; b # c" ; note' "list = #f80, a;b, \"c, d\", it's # note"
    run "$TICKWELL" check
    expect_stderr 'text <a ; b # c>' 'item <#f80>' 'item <a;b>' 'item <c, d>' "item <it's>"
}

test_a_colour_that_starts_a_continued_line_is_not_dropped() {
    world '[plugin.parrot]' 'list = #f00,' '  #0f0'
    run "$TICKWELL" check
    expect_status 2
    expect_stderr '"#0f0" could be a comment'
}

test_long_values_and_section_names_are_kept_whole() {
    local long
    long=$(printf 'x%.0s' {1..1000})
    world '[plugin.parrot]' "text = ${long}end"
    run "$TICKWELL" check
    expect_stderr "text <${long}end>"
    world '[plugin.parrot]' "[system.parrot.${long:0:80}end]" "$long = 1"
    expect_refusal "${long:0:80}end" 'world.ini:3: a key is longer than the limit'
}

test_paths_are_relative_to_the_file_and_in_set_to_the_working_folder() {
    mkdir 'мой мир'
    counter_scene 'мой мир/池 a.json'
    cp "$TICKWELL_PLUGIN_PATH/parrot.so" 'мой мир/my bird.so'
    world '[world]' 'scenes = 池 a.json' '[plugin.parrot]' 'path = my bird.so' 'file = x'
    mv world.ini 'мой мир'
    run "$TICKWELL" run 'мой мир/world.ini' --ticks 1
    expect_stderr 'file <мой мир/x>'
    expect_stdout '1 entity'
    run "$TICKWELL" run 'мой мир/world.ini' --ticks 1 --set plugin.parrot.file=y \
        --set 'world.scenes=мой мир/池 a.json, мой мир/池 a.json'
    expect_stderr 'file <y>'
    expect_stdout '2 entities'
}

test_plugins_are_searched_for_in_order() {
    mkdir first beside
    cp "$TICKWELL_PLUGIN_PATH/parrot.so" first
    cp "$TICKWELL_PLUGIN_PATH/parrot.so" beside
    printf '[plugin.parrot]\n' >beside/world.ini
    run "$TICKWELL" check beside/world.ini --verbose --set world.plugin_path=first
    expect_stdout '(first/parrot.so)'
    run "$TICKWELL" check beside/world.ini --verbose
    expect_stdout "($TICKWELL_PLUGIN_PATH/parrot.so)"
    TICKWELL_PLUGIN_PATH='' run "$TICKWELL" check beside/world.ini --verbose
    expect_stdout '(beside/parrot.so)'
}

test_a_disabled_plugin_is_left_out_with_all_that_names_it() {
    world '[plugin.parrot]' '[plugin.absent]' 'enabled = no' 'size = 1' '[systems]' \
        'order = absent.run, parrot.act' '[system.absent.run]' '[system.parrot.rest]' \
        'after = absent.run'
    run "$TICKWELL" check
    expect_status 0
    expect_match "$STDOUT" '^fixed parrot.act'
}

test_all_problems_are_reported_in_one_run() {
    world 'stray = 1' '[world]' 'seed = 1' 'Seed = 2' 'fixed_rat = 60' 'threads = 0' \
        'frame_rate = 59,94' 'strict = maybe' 'just words' '[wrold]' '[plugin.parrot]' \
        'nubmer = 1' 'flag = 3' 'text = "open' '[World]' '[systems' 'order = x' '[systems]' \
        'order = parrot.act,' '  parrot.cuont' '[plugins.parrot]'
    expect_refusal 'world.ini:1: "stray" comes before any section' \
        'world.ini:4: "Seed" is already set on line 3' \
        'world.ini:5: unknown key "fixed_rat" in [world]; did you mean "fixed_rate"?' \
        'world.ini:6: threads: 0 is not from 1 to' 'world.ini:7: frame_rate: "59,94"' 'comma' \
        'world.ini:8: strict: "maybe"' 'world.ini:9: expected "key = value"' \
        'world.ini:10: unknown section [wrold]; did you mean "world"?' \
        'world.ini:12: ' 'did you mean "number"?' 'world.ini:13: ' 'world.ini:14: the quote' \
        'world.ini:15: section [World] is already on line 2' 'world.ini:16: "[systems" lacks' \
        'world.ini:20: unknown system "parrot.cuont"' 'did you mean "plugin.parrot"?'
}

test_a_file_that_is_no_world_is_refused_with_the_cause() {
    expect_refusal 'world.ini: cannot read: No such file'
    mkdir world.ini
    expect_refusal 'world.ini: is a folder'
    rmdir world.ini
    : >world.ini
    expect_refusal 'world.ini: is empty'
    counter_scene world.ini
    expect_refusal 'world.ini: is JSON'
    printf '[world]\n; caf\xE9\n' >world.ini
    expect_refusal 'world.ini:2: byte 0xE9 is not UTF-8'
    printf '[world]\n\0' >world.ini
    expect_refusal 'world.ini:2: holds a zero byte'
    echo '[world]' | iconv -t UTF-32 >world.ini
    expect_refusal 'world.ini: is UTF-32'
    printf '\xFF\xFE[\0w' >world.ini
    expect_refusal 'world.ini:1: is UTF-16 that is damaged'
    seq -f '[plugin.p%g]' 5000 | sed 's/plugin/x/' >world.ini
    expect_refusal 'world.ini:4097: more than the limit'
    ln -sf /dev/zero world.ini
    expect_refusal 'world.ini: larger than the limit of 4 MiB'
}

test_an_unreadable_file_is_refused() {
    world '[world]'
    chmod 0 world.ini
    if [[ -r world.ini ]]; then
        # Root reads every file, unless it gives that up.
        local limited='setpriv --inh-caps=-all --bounding-set=-dac_override,-dac_read_search'
        $limited true || skip "this user can read every file"
        printf '#!/bin/bash\nexec %s %q "$@"\n' "$limited" "$TICKWELL" >limited
        chmod +x limited
        TICKWELL=$PWD/limited
    fi
    expect_refusal 'world.ini: cannot read: Permission denied'
}

test_a_missing_plugin_lists_where_it_was_looked_for() {
    world '[world]' 'plugin_path = mine' '[plugin.parot]'
    expect_refusal "world.ini:3: plugin \"parot\" not found; looked in mine, $TICKWELL_PLUGIN_PATH, ./" \
        'did you mean "parrot"?'
}

test_a_bad_library_is_refused_with_the_cause() {
    world '[plugin.parrot]' 'path = bad.so'
    expect_refusal 'world.ini:2: ' 'bad.so' 'No such file'
    echo 'some text' >bad.so
    expect_refusal 'world.ini:2: ' 'bad.so' 'shared object'
    head -c 3000 "$TICKWELL_PLUGIN_PATH/parrot.so" >bad.so
    expect_refusal 'world.ini:2: ' 'bad.so' 'cut short'
    compile_plugin bad.so -x c - <<<'int lonely;'
    expect_refusal 'world.ini:2: ' 'bad.so' 'TW_PLUGIN'
    compile_plugin bad.so -x c - <<<'void elsewhere(void); void call(void) { elsewhere(); }'
    expect_refusal 'world.ini:2: ' 'bad.so' 'elsewhere'
    compile_plugin bad.so -include tickwell.h -x c - \
        <<<'const tw_plugin_desc tickwell_plugin = {sizeof tickwell_plugin, 99000, "parrot"};'
    expect_refusal 'world.ini:2: ' 'bad.so' '99.0'
}

test_a_plugin_that_cannot_start_is_refused_with_the_cause() {
    world '[plugin.parrot]' '[plugin.saboteur]' 'fault = init'
    expect_refusal 'world.ini:2: ' 'saboteur' 'out of mischief'
    world '[plugin.parrot]' '[plugin.saboteur]' 'fault = clash'
    expect_refusal 'world.ini:2: ' '"saboteur"' '"parrot"' 'Counter' 'steps'
    world '[plugin.parrot]' '[plugin.saboteur]' 'fault = query'
    expect_refusal 'world.ini:2: ' 'saboteur.strike' 'Victm' 'did you mean "Victim"?'
}

test_an_impossible_order_names_its_systems_and_lines() {
    world '[plugin.parrot]' '[system.parrot.act]' 'after = parrot.rest' '[system.parrot.rest]' \
        'after = parrot.act'
    expect_refusal cycle parrot.act parrot.rest world.ini:3 world.ini:5
    world '[plugin.parrot]' '[system.parrot.act]' 'after = parrot.rest' '[systems]' \
        'order = parrot.act, parrot.rest'
    expect_refusal parrot.act parrot.rest world.ini:3 world.ini:5
}

test_a_refusal_points_out_a_space_that_only_looks_plain() {
    local space
    for space in $'\xC2\xA0' $'\xE2\x80\x8B'; do
        world '[plugin.parrot]' '[group.g]' 'systems = parrot.act' "required = Counter,${space}Counter"
        expect_refusal 'world.ini:4: ' 'no-break or other special space'
        world '[plugin.parrot]' '[plugin.stats]' "measure.birds = count${space}Counter"
        expect_refusal 'world.ini:3: ' 'no-break or other special space'
    done
    world '[plugin.parrot]' '[plugin.stats]' 'measure.birds = cout Counter'
    expect_refusal 'world.ini:3: '
    expect_not_in "$STDERR" 'special space'
}

test_a_bad_scene_is_refused_unless_unknown_components_are_skipped() {
    world '[plugin.parrot]' '[world]' 'scenes = scene.json'
    expect_refusal 'world.ini:3: cannot read the scene "scene.json": No such file'
    printf '{\n"entities": [' >scene.json
    expect_refusal 'scene.json:2'
    echo '{"entities": {"polly": {"components": {"Wings": {}}}}}' >scene.json
    expect_refusal scene.json polly Wings
    run "$TICKWELL" run --ticks 1 --set world.unknown_components=skip
    expect_status 0
    expect_stderr warning Wings
}

run_tests
