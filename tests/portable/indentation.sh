# shellcheck shell=bash
# Which indented lines of world.ini are keys, and which go on with the value above.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

# reads TEXT NUMBER LINE...: the lines give parrot these two settings.
reads() {
    world '[plugin.parrot]' "${@:3}"
    run "$TICKWELL" check
    expect_status 0
    expect_stderr "text <$1>" "number $2"
}

run_case a_colon_and_a_space reads a 2 'text: a' '  number: 2'
run_case a_colon_alone reads a 2 'text:a' '  number:2'
run_case a_space_before_the_colon reads a 2 'text :a' $'\tnumber :2'
run_case a_colon_and_a_quote reads a 2 'number:2' '  text:"a"'
run_case a_colon_and_a_path reads /a 2 'number:2' '  text:/a'
run_case all_lines_indented reads a 2 '  text:a' '  number:2'
run_case in_line_with_an_empty_value reads '' 2 '  text:' '  number:2'
run_case a_time reads 'at 12:30' 1.5 'text = at' '  12:30'
run_case a_url reads 'see http://a' 1.5 'text = see' '  http://a'
run_case a_drive reads 'in C:\a' 1.5 'text = in' '  C:\a'
run_case a_sentence reads 'a and then: b' 1.5 'text = a' '  and then: b'
run_case a_quotation reads 'a "b:c"' 1.5 '  text = a' '  "b:c"'
run_case a_path_in_line reads 'a /b:c' 1.5 '  text = a' '  /b:c'
run_case a_list_in_line reads 'a b,c=d' 1.5 '  text = a' '  b,c=d'
run_case after_a_comma reads 'a:1, b:2' 1.5 'text = a:1,' '  b:2'
run_case below_an_empty_value reads 'pond:80' 1.5 'text =' '  pond:80'
run_case a_colon_in_a_comment reads 'a b c' 1.5 '  text = a' '  b c ; note: d'

test_a_key_of_two_words_is_not_joined_to_the_line_above() {
    world '[plugin.parrot]' '  text: a' '  top speed: 2'
    expect_refusal 'world.ini:3: ' '"top speed"'
}

test_an_equals_sign_in_a_comment_makes_no_key() {
    world '[plugin.parrot]' 'words ; a = b'
    expect_refusal 'world.ini:2: expected "key = value"'
}

run_tests
