# shellcheck shell=bash
# tickwell sweep: its table, its refusals, failures, resuming and parts.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

SCALE=plugin.dice.scale
FAULT=plugin.dice.fault

dice_world() {
    [[ -f world.ini ]] || world '[plugin.dice]' '[plugin.stats]' 'file = own.csv' 'every = 2' \
        'measure.scale = max Die.scale' 'measure.throws = sum Die.throws' 'measure.face = sum Die.face'
}

sweep() {
    dice_world
    run "$TICKWELL" sweep --ticks 4 "$@"
}

# expect_starts N: since the last call.
expect_starts() {
    expect_equal "$(cat starts 2>/dev/null | wc -c)" "$1"
    rm -f starts
}

# refused TEXT OPTION...
refused() {
    sweep --out out.csv "${@:2}"
    expect_status 2
    expect_stderr "$1"
    expect_starts 0
    expect_equal "$(echo out.csv*)" 'out.csv*'
}

# expect_values RANGE VALUES
expect_values() {
    sweep --ticks 0 --vary "$FAULT=$1"
    expect_status 0
    expect_equal "$(sed 1d "$STDOUT" | cut -d, -f2 | xargs)" "$2"
}

has_attributes() {
    sweep --out probe.csv --vary $FAULT=fail
    rm starts
    [[ ! -e probe.csv.partial ]]
}

test_the_table_has_every_run_in_order_whatever_the_jobs() {
    sweep --vary $SCALE=-0.5:0:0.5 --vary "$FAULT = quit, none" --seeds 2 --jobs 1 --out one.csv
    expect_status 0
    expect_stdout 'one.csv: 8 runs'
    expect_equal "$(cut -d, -f1-7 one.csv | sed -n '1,8p;$p')" "run,$SCALE,$FAULT,seed,step,scale,throws
1,-0.5,quit,1,0,-0.5,0
1,-0.5,quit,1,2,-0.5,2
2,-0.5,quit,2,0,-0.5,0
2,-0.5,quit,2,2,-0.5,2
3,-0.5,none,1,0,-0.5,0
3,-0.5,none,1,2,-0.5,2
3,-0.5,none,1,4,-0.5,4
8,0,none,2,4,0,4"
    sweep --vary $SCALE=-0.5:0:0.5 --vary $FAULT=quit,none --seeds 2 --jobs 5
    cmp "$STDOUT" one.csv
    expect_equal "$(echo ./*.csv*)" ./one.csv

    "$TICKWELL" run --ticks 4 --set $SCALE=0 --set world.seed=2
    expect_equal "$(grep ^8, one.csv | cut -d, -f5-)" "$(sed 1d own.csv)"
    expect_equal "$(cut -d, -f8 one.csv | sort -u | wc -l)" 6
}

test_a_range_is_exact_and_includes_its_end() {
    expect_values 0.1:0.3:0.1 '0.1 0.2 0.3'
    expect_values ' 1 : -.5 : -0.60' '1 0.4 -0.2'
    expect_values 1e3:2E3:5e2 '1000 1500 2000'
    expect_values 0:1e-3:5e-4 '0 0.0005 0.001'
    expect_values 7:7:1 7
    expect_values 9007199254740993:9007199254740994:1 '9007199254740993 9007199254740994'
    expect_values '"12:30",a:b,,../x,' '12:30 a:b ../x'
}

test_values_stay_text() {
    sweep --ticks 0 --vary "$FAULT==1+1,@SUM(A1),-2,-x,'a,\"b\"',é"
    expect_equal "$(sed '1d; s/,1,0,1,0,0$//' "$STDOUT")" "1,\"'=1+1\"
2,\"'@SUM(A1)\"
3,-2
4,\"'-x\"
5,\"a,\"\"b\"\"\"
6,é"
}

test_what_is_wrong_is_refused_before_any_run() {
    refused '--vary plugin.dice.scael=1: unknown key "scael" for plugin "dice"; did you mean "scale"?' \
        --vary plugin.dice.scael=1,2
    refused 'did you mean "dice"?' --vary plugin.dcie.scale=1
    refused 'did you mean "face"?' --set 'plugin.stats.measure.x=sum Die.fcae'
    refused '"101" is refused' --vary $SCALE=1,2,3,101 --seeds 3
    refused 'did you mean "1:5:1"?' --vary $SCALE=1:5
    refused 'did you mean "1:5:1"?' --vary $SCALE=1..5
    refused 'did you mean "0.1:0.9:0.1"?' --vary $SCALE=0.1:0.9
    refused 'did you mean "0.25:0:-0.01"?' --vary $SCALE=0.25..0
    refused 'did you mean "--seeds"?' --seed=3
    refused 'did you mean "sum Die.face"?' --set 'plugin.stats.measure.x=count Die.face'
    refused 'three numbers' --vary $SCALE=1:x
    refused 'with decimal points' --vary $SCALE=0:1:0,5
    refused 'three numbers' --vary $SCALE=0:x:1
    refused 'is 0' --vary $SCALE=1:5:0
    refused 'make it negative' --vary $SCALE=5:1:1
    refused 'the order is FROM:TO:STEP' --vary $SCALE=0:0.1:1
    refused '18 digits' --vary $SCALE=0:1e30:1
    refused 'no values' --vary $SCALE=,
    refused 'expected SECTION.KEY=VALUES' --vary scale=1
    refused 'given twice' --vary $SCALE=1 --vary plugin.Dice.Scale=2
    refused 'set by --seeds' --vary world.seed=1,2
    refused 'set by --seeds' --set world.seed=4
    refused 'one table' --vary plugin.stats.file=a,b
    refused '10000002 runs' --vary $SCALE=1,2 --seeds 5000001
    refused 'limit is 10,000,000' --vary $SCALE=0:1:1e-18 --vary $FAULT=1:1e18:1
    refused 'K from 1 to N' --part 0/2
    refused 'K from 1 to N' --part 3/2
    refused 'at least 1' --seeds 0
    refused 'from 1 to' --jobs 0
    refused 'needs a section [plugin.stats]' --set plugin.stats.enabled=no
    refused 'another name' --set plugin.stats.measure.seed=count
    refused "a world's own file" --out world.ini
    refused 'No such file' --out absent/out.csv
    refused 'needs a file' --out - --resume
    run "$TICKWELL" sweep
    expect_stderr 'needs --ticks'
}

test_the_first_wrong_combination_is_named_although_a_later_one_is_refused_sooner() {
    refused "$FAULT=late" --vary $FAULT=none,late,early --jobs 3
    expect_not_in "$STDERR" early
}

test_a_plugin_need_not_serve_two_worlds_in_one_process() {
    refused '"101" is refused' --set $FAULT=jealous --vary $SCALE=68:101:1
    sweep --set $FAULT=jealous --vary $SCALE=1,2
    expect_status 0
    expect_starts 2
}

test_shard_and_net_are_refused() {
    local name
    for name in shard net; do
        compile_plugin $name.so "-DNAME=\"$name\"" "$TEST_SOURCE_DIR/tests/run/fixtures/dice.c"
        refused "cannot use the plugin \"$name\"" --set plugin.$name.path=./$name.so
    done
}

test_a_bad_run_is_reported_and_the_others_go_on() {
    local options=(--vary "$FAULT=none,fail,crash,exit,talk" --out out.csv
        --set "plugin.stats.measure.it's=count Die")
    sweep "${options[@]}"
    expect_status 1
    expect_stderr 'run 2: ' 'the die is lost' 'run 2 failed' 'run 3 crashed' 'system "dice.throw"' \
        'run 4 failed: a plugin ended the process' 'run 5: \x1b[1mrattle' '3 of 5 runs failed'
    expect_equal "$(cut -d, -f1 out.csv | uniq | xargs)" 'run 1 5'

    run bash -c "$(grep -A1 'run 2 failed' "$STDERR" | sed 1d)"
    expect_status 1
    expect_stderr 'the die is lost'
    expect_in own.csv "it's"

    rm starts
    touch mended
    sweep "${options[@]}" --resume
    expect_status 0
    expect_starts 3
    expect_equal "$(cut -d, -f1 out.csv | uniq | xargs)" 'run 1 2 3 4 5'
}

has_started() { [[ $(cat starts 2>/dev/null) == "$1" ]]; }

test_an_interrupted_sweep_goes_on() {
    local signal options=(--vary "$FAULT=a,hang,b" --seeds 2 --jobs 1 --out out.csv)
    dice_world
    for signal in TERM KILL; do
        rm -f mended starts
        echo old >out.csv
        start sweep --ticks 4 "${options[@]}"
        wait_until has_started ...
        "$TICKWELL" sweep --ticks 4 "${options[@]}" --resume 2>second.log && fail 'two sweeps share a file'
        expect_in second.log 'another sweep is writing'
        kill -$signal "$pid"
        finish
        [[ $signal == KILL ]] || expect_stderr 'stopped after 2 of 6 runs; add --resume'
        expect_equal "$(<out.csv)" old

        printf '3,hang,1,0,1,0,0\n3,ha' >>out.csv.partial
        touch mended
        sweep "${options[@]}"
        expect_status 2
        expect_stderr 'go on with --resume'
        sweep "${options[@]}" --resume --ticks 5
        expect_status 2
        expect_stderr 'other options'
        sweep "${options[@]}" --resume --jobs 2
        expect_status 0
        expect_stdout '6 runs, 2 from before'
        expect_starts 7
        sweep "${options[@]}" --out -
        cmp "$STDOUT" out.csv
        [[ ! -e out.csv.partial ]]
    done
}

test_parts_merge_into_the_whole() {
    local options=(--vary "$SCALE=1:5:1" --seeds 2)
    sweep "${options[@]}" --out whole.csv
    sweep "${options[@]}" --part 1/3 --out 'o[u]t.1'
    expect_stdout '4 runs of 10'
    SLURM_JOB_ID=7 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3 sweep "${options[@]}" --out 'o[u]t'
    expect_equal "$(cut -d, -f1 'o[u]t.2' | uniq | xargs)" 'run 2 5 8'
    rm starts

    head -c -3 'o[u]t.1' >'o[u]t.3'
    sweep "${options[@]}" --out 'o[u]t' --resume
    expect_status 2
    expect_stderr 'o[u]t.3 has a row that is cut short'
    rm 'o[u]t.3'
    SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=3 sweep "${options[@]}" --out 'o[u]t' --resume
    expect_status 0
    expect_starts 3
    cmp 'o[u]t' whole.csv
}

test_a_finished_table_is_kept_only_for_the_same_sweep() {
    has_attributes || skip 'no extended attributes here'
    sweep --seeds 3 --out out.csv
    sweep --seeds 3 --out out.csv --resume
    expect_starts 3
    mv out.csv out.csv.1
    sweep --seeds 3 --out out.csv --resume --set $SCALE=2
    expect_status 2
    expect_stderr 'out.csv.1 is from a sweep with other options'
}

test_under_mpirun_a_rank_that_fails_lets_the_others_finish() {
    require mpirun
    ! sanitized || skip 'slow'
    dice_world
    local options=(--ticks 4 --vary "$FAULT=fail,slow,a,slow,b,slow" --out out.csv)
    . "$TEST_SOURCE_DIR/tests/shard/launcher.sh"
    run timeout -k 5 120 mpirun -n 2 "$TICKWELL" sweep "${options[@]}"
    expect_status 1
    expect_equal "$(cut -d, -f1 out.csv.1 out.csv.2 | uniq | xargs)" 'run 3 5 run 2 4 6'
    rm starts
    touch mended
    sweep "${options[@]}" --resume
    expect_status 0
    expect_starts 1
}

test_a_full_disk_stops_the_sweep_and_loses_nothing() {
    dice_world
    run bash -c 'ulimit -f 1; exec "$@"' - "$TICKWELL" sweep --ticks 4 --seeds 40 --out out.csv
    expect_status 1
    expect_stderr 'cannot write out.csv.partial' 'add --resume'
    sweep --seeds 40 --out out.csv --resume
    expect_stdout 'from before'
    sweep --seeds 40
    cmp "$STDOUT" out.csv
}

test_a_terminal_shows_a_bar() {
    require script
    dice_world
    script -qefc "TERM=xterm \"\$TICKWELL\" sweep --ticks 4 --vary $FAULT=slow --seeds 3 --jobs 1 --out o.csv" \
        screen </dev/null >/dev/null
    expect_in screen '[#############       ] run 2 of 3 (67%)' $'\r\e[Ko.csv: 3 runs'
}

run_tests
