# Running a world on several ranks, and comparing the results.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"
. "$TEST_SOURCE_DIR/tests/shard/launcher.sh"

# launch ARGUMENT...: runs mpirun. MPI keeps memory to the end, so leaks are sought on one rank.
launch() {
    require_plugin shard
    require mpirun
    ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 run timeout -k 5 120 mpirun "$@"
}

# on RANKS WORLD OPTION...: one rank runs without a launcher.
on() {
    local ranks=$1
    shift
    require_plugin shard
    if ((ranks == 1)); then
        run "$TICKWELL" run "$@"
    else
        launch -n "$ranks" "$TICKWELL" run "$@"
    fi
}

# The summary line, from its step on.
outcome() {
    expect_status 0
    expect_equal "$(grep -c 'shared checksum [0-9a-f]\{16\}$' "$STDOUT")" 1
    sed -n 's/.*, \(step .*\)/\1/p' "$STDOUT" >"$1"
}

expect_same() {
    cmp -s "$1" "$2" || fail "$1 and $2 differ: $(diff "$1" "$2" | head -n 6)"
}

# last_cell TABLE COLUMN
last_cell() {
    awk -F, -v name="$2" 'NR == 1 { while ($++column != name && column <= NF); } END { print $column }' "$1"
}

# same_on_all "RANKS..." WORLD OPTION...: each number of ranks has as many threads, up to 3.
same_on_all() {
    local counts=$1 ranks
    shift
    for ranks in 1 $counts; do
        on "$ranks" "$@" --threads $((ranks % 3 + 1)) --set "plugin.stats.file=$ranks.csv"
        outcome "$ranks.txt"
        expect_same 1.csv "$ranks.csv"
        expect_same 1.txt "$ranks.txt"
    done
}
