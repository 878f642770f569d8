# shellcheck shell=bash
# The worlds in config/, through the command.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

POND=("$TEST_SOURCE_DIR/config/world.ini" --headless --set plugin.pond.fish=400)
EPIDEMIC=("$TEST_SOURCE_DIR/config/epidemic.ini" --set plugin.epidemic.agents=2000
    --set plugin.epidemic.first_cases=10)

# counted WORD: the number before the word in the pond's last line.
counted() {
    grep -Eo "[0-9]+ $1" "$STDERR" | cut -d' ' -f1
}

checksum() {
    grep -Eo 'checksum [0-9a-fx]+' "$1"
}

test_striking_before_moving_catches_far_more_fish() {
    local usual
    run "$TICKWELL" run "${POND[@]}" --set plugin.pond.hunters=3 --ticks 400
    expect_status 0
    usual=$(counted caught)
    run "$TICKWELL" run "${POND[@]}" --set plugin.pond.hunters=3 --ticks 400 \
        --set 'systems.order=pond.chase, pond.strike, motion.move'
    expect_status 0
    (($(counted caught) > 2 * usual)) || fail "caught $(counted caught), and usually $usual"
}

test_the_pond_keeps_its_balance_and_shuts_down_without_a_warning() {
    run "$TICKWELL" run "${POND[@]}" --ticks 5400 --set world.strict=yes
    expect_status 0
    expect_not_in "$STDERR" warning
    (($(counted fish) > 200 && $(counted fish) < 600 && $(counted born) > 200)) || fail "no balance"
}

test_both_worlds_are_free_of_races() {
    run "$TICKWELL" run "${POND[@]}" --ticks 300 --detect-races
    expect_status 0
    expect_not_in "$STDERR" warning error
    run "$TICKWELL" run "${EPIDEMIC[@]}" --ticks 60 --detect-races
    expect_status 0
    expect_not_in "$STDERR" warning error
}

test_a_saved_pond_goes_on_as_an_unbroken_one() {
    "$TICKWELL" run "${POND[@]}" --ticks 120 >unbroken
    "$TICKWELL" run "${POND[@]}" --ticks 60 --save half.tws
    "$TICKWELL" run "${POND[@]}" --ticks 60 --load half.tws >resumed
    expect_match unbroken checksum
    expect_equal "$(checksum resumed)" "$(checksum unbroken)"
}

test_the_dump_of_a_pond_is_not_stocked_again() {
    "$TICKWELL" run "${POND[@]}" --set plugin.pond.hunters=0 --ticks 5 --dump dump.json
    run "$TICKWELL" run "${POND[@]}" --set world.scenes=dump.json --ticks 5
    expect_status 0
    (($(counted fish) >= 400 && $(counted fish) < 420)) || fail "$(counted fish) fish"
}

test_bad_settings_are_refused_by_name() {
    run "$TICKWELL" run "${POND[@]}" --set plugin.pond.density=0 --ticks 1
    expect_status 2
    expect_stderr density "must be from"
    run "$TICKWELL" run "${EPIDEMIC[@]}" --set plugin.epidemic.transmission=2 --ticks 1
    expect_status 2
    expect_stderr transmission "must be from 0 to 1"
}

test_the_epidemic_spreads_ends_and_writes_a_row_a_step() {
    run "$TICKWELL" run "${EPIDEMIC[@]}" --ticks 5000
    expect_status 0
    expect_equal "$(head -n 1 epidemic.csv)" step,susceptible,infected,recovered
    expect_equal "$(awk -F, 'NR > 1 && ($1 != NR - 1 || $2 + $3 + $4 != 2000)' epidemic.csv)" ""
    tail -n 1 epidemic.csv >last
    expect_match last '^[0-9]{3},[0-9]+,0,1[0-9]{3}$'
    "$TICKWELL" run "${EPIDEMIC[@]}" --ticks 5000 --threads 3 --set plugin.epidemic.csv=three.csv
    cmp epidemic.csv three.csv
}

test_without_transmission_only_the_first_cases_fall_ill() {
    run "$TICKWELL" run "${EPIDEMIC[@]}" --ticks 5000 --set plugin.epidemic.transmission=0
    expect_stderr "1990 susceptible, 0 infected, 10 recovered"
}

test_check_and_replay_write_no_csv() {
    "$TICKWELL" run "${EPIDEMIC[@]}" --ticks 20 --record run.twr
    rm epidemic.csv
    "$TICKWELL" check "${EPIDEMIC[@]}"
    "$TICKWELL" replay "${EPIDEMIC[@]}" run.twr
    [[ ! -e epidemic.csv ]] || fail "a CSV was written"
}

test_a_csv_that_cannot_be_written_fails_the_run() {
    run "$TICKWELL" run "${EPIDEMIC[@]}" --ticks 5 --set plugin.epidemic.csv=absent/counts.csv
    expect_status 1
    expect_stderr "cannot write" absent/counts.csv
}

run_tests
