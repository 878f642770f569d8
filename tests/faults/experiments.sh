# shellcheck shell=bash
# Refuses each allocation and write of `grid`, `stats`, `sweep` and `check` in turn: that one alone
# and, for every eighth, all from that one on. fixtures/refuser.c does the refusing.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

PLUGINS=$TEST_BUILD_DIR/plugins/.libs
REFUSING_TICKWELL=$TEST_BUILD_DIR/tests/faults/refusing_tickwell.test
RUN=("$TICKWELL" run --ticks 3)
SWEEP=(sweep --ticks 1 --vary 'plugin.dice.fault=none' --jobs 1)
usual_table='' usual_summary='' draft='' first_world=''

# refuse_each LEAST PREPARE JUDGE COMMAND...: the command makes at least LEAST such calls. With a
# sanitizer every fifth is tried, to save time.
refuse_each() {
    local least=$1 prepare=$2 judge=$3 stride=1 calls first last
    shift 3
    ! sanitized || stride=5
    $prepare
    : >calls
    REFUSE='0 0' run "$@"
    expect_status 0
    $judge
    calls=$(wc -c <calls)
    ((calls >= least)) || fail "only $calls calls can be refused"
    for ((first = 1; first <= calls; first += stride)); do
        for last in $first 1000000; do
            ((last == first || first % 8 == 0)) || continue
            $prepare
            : >calls
            REFUSE="$first $last" run "$@"
            last_command="REFUSE='$first $last' $*"
            ((status <= 2)) || fail "status $status"
            [[ $status == 0 || $(<"$STDERR") =~ memory|"No space" ]] || fail "no reason is given"
            $judge
        done
    done
}

# read_into NAME FILE: without a process, for speed. It is empty if there is no such file.
read_into() {
    printf -v "$1" ''
    [[ ! -e $2 ]] || IFS= read -rd '' "$1" <"$2" || true
}

# meadow PLUGIN SHEEP: a world in which that plugin refuses, and is reloaded after the second step.
meadow() {
    world '[world]' "scenes = $TEST_SOURCE_DIR/config/wolves.json" 'reload = yes' '[plugin.wolves]' \
        '[plugin.spawner]' "scatter.sheep = $2" 'scatter.wolf = 4' '[plugin.reloader]' \
        '[plugin.grid]' 'width = 9' 'height = 9' 'layers = bare' \
        '[plugin.stats]' 'file = out.csv' 'measure.energy = mean Animal.energy, Wolf'
    # In a small folder, since a world that can reload links to all that lies beside each plugin.
    mkdir plugins
    cp "$PLUGINS"/{grid,reloader,spawner,stats,wolves}.so plugins
    cp "$PLUGINS/refusing_$1.so" "plugins/$1.so"
    export TICKWELL_PLUGIN_PATH=$PWD/plugins
    "${RUN[@]}" >summary
    read_into usual_table out.csv
    read_into usual_summary summary
}

empty_the_table() {
    : >out.csv
}

# A run that fails keeps the rows that it had written.
judge_a_run() {
    local table summary
    read_into table out.csv
    read_into summary "$STDOUT"
    [[ $usual_table == "$table"* ]] || fail "rows are wrong or lost: $table"
    [[ $status != 0 ]] || expect_equal "$table$summary" "$usual_table$usual_summary"
}

test_grid_gives_an_error_or_the_usual_result() {
    meadow grid 1100 # more than its first arrays hold
    refuse_each 16 empty_the_table judge_a_run "${RUN[@]}"
}

test_stats_gives_an_error_or_the_usual_table() {
    meadow stats 9
    refuse_each 30 empty_the_table judge_a_run "${RUN[@]}"
}

plan_another_column() {
    rm -f out.csv*
    echo "$first_world" >world.ini
    printf '%s\n' "$first_world" 'measure.sheep = count Sheep' >next.ini
}

# A reload that is refused leaves the old columns, and the run goes on.
judge_the_earlier_rows() {
    local table earlier
    read_into table out.csv
    read_into earlier out.csv.until-3
    [[ $usual_table == "${earlier:-$table}"* ]] || fail "rows are wrong or lost: $earlier$table"
    [[ $status != 0 ]] || expect_match out.csv '^3,'
}

test_stats_loses_no_row_when_its_columns_change() {
    meadow stats 9
    first_world=$(<world.ini)
    refuse_each 35 plan_another_column judge_the_earlier_rows "${RUN[@]}"
}

dice() {
    world '[plugin.dice]' '[plugin.stats]' 'measure.face = sum Die.face'
    "$TICKWELL" "${SWEEP[@]}" >usual.csv
    read_into usual_table usual.csv
}

judge_stdout() {
    local table
    read_into table "$STDOUT"
    [[ $status != 0 ]] || expect_equal "$table" "$usual_table"
}

test_a_sweep_to_stdout_gives_an_error_or_the_usual_table() {
    dice
    refuse_each 30 true judge_stdout "$REFUSING_TICKWELL" "${SWEEP[@]}"
}

# A sweep keeps its draft if its last calls, which make the table, are refused.
leave_a_draft_of_run_1() {
    local first command=("$REFUSING_TICKWELL" "${SWEEP[@]}" --part 1/3 --out out.csv)
    REFUSE='0 0' "${command[@]}"
    for ((first = $(wc -c <calls); first > 0; first--)); do
        : >calls
        REFUSE="$first 1000000" run "${command[@]}"
        [[ ! -e out.csv.partial ]] || return 0
    done
    fail "no draft is left"
}

# Run 1 is in a draft, run 2 in a finished part, and run 3 is still to do.
leave_a_sweep_unfinished() {
    echo old >out.csv
    echo -n "$draft" >out.csv.partial
    : >starts
}

# No run that was done is lost, and none is done again unless it has failed.
judge_resuming() {
    local table starts
    expect_not_in "$STDERR" 'move it away' 'delete it'
    read_into table out.csv
    [[ $table == $'old\n' || $table == "$usual_table" ]] || expect_stderr '1 of 3 runs failed'
    [[ $status == 0 || $table == "$usual_table" ]] ||
        "$TICKWELL" "${SWEEP[@]}" --out out.csv --resume >/dev/null
    read_into table out.csv
    read_into starts starts
    expect_equal "$table" "$usual_table"
    [[ $starts == . || $starts == .. && $status != 0 ]] || fail "runs were done again: $starts"
    local scratch=(out.csv.partial.*)
    [[ ! -e ${scratch[0]} ]] || fail "a scratch file is left"
}

test_a_sweep_that_is_resumed_loses_no_run() {
    SWEEP=(sweep --ticks 1 --seeds 3 --jobs 1)
    dice
    "$TICKWELL" "${SWEEP[@]}" --part 2/3 --out out.csv.2
    leave_a_draft_of_run_1
    read_into draft out.csv.partial
    refuse_each 50 leave_a_sweep_unfinished judge_resuming \
        "$REFUSING_TICKWELL" "${SWEEP[@]}" --out out.csv --resume
}

leave_an_empty_schema() {
    : >schema.json
}

judge_the_schema() {
    [[ $status != 0 && ! -s schema.json ]] || cmp schema.json usual.json
}

test_a_schema_is_written_whole_or_not_at_all() {
    world '[plugin.motion]'
    "$TICKWELL" check --schema usual.json >/dev/null
    refuse_each 4 leave_an_empty_schema judge_the_schema \
        "$REFUSING_TICKWELL" check --schema schema.json
}

run_tests
