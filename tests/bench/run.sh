#!/usr/bin/env bash
# Usage: [PROCESSES=5] [SIZES='N...'] [ROWS=rows.txt] run.sh DRIVER_FOLDER [ROW...]
# Measures the rows and prints the table of docs/performance.md, and under it the missed targets.
# The status is 1 only if a driver fails or checksums differ.
set -euo pipefail
export LC_ALL=C

drivers=$1
shift
: "${PROCESSES:=5}" "${ROWS:=$(dirname "$0")/rows.txt}"
met=0
unmeasured=0
missed=()

die() {
    echo "bench: $*" >&2
    exit 1
}

# measure DRIVER WORKLOAD SIZE VARIANT: sets `figure`, to nothing if the driver lacks the workload.
# Every run of a workload at one size, within a row, must have the same checksum.
measure() {
    local output checksum key="$2 $3"
    output=$("$drivers/$1" "$2" "$3" "${4#-}" </dev/null) || die "\"$*\" failed with status $?"
    read -r _ _ figure checksum <<<"$output"
    if [[ $figure == n/a ]]; then
        figure=
        return
    fi
    [[ $figure =~ ^[0-9.]+$ && $checksum ]] || die "\"$*\" printed \"$output\""
    : "${checksums[$key]:=$checksum}" "${checksum_sources[$key]:=$*}"
    [[ $checksum == "${checksums[$key]}" ]] ||
        die "checksums differ: $checksum from \"$*\", ${checksums[$key]} from \"${checksum_sources[$key]}\""
}

# choose SIZE [DRIVER WORKLOAD [VARIANT...]]: sets `chosen` to the arguments of `measure` for the
# fastest build and variant, or to nothing if the driver is absent.
choose() {
    chosen=
    (($# > 1)) || return 0
    local size=$1 driver=$2 workload=$3 program variant candidate candidates=() best=
    shift 3
    [[ $workload != *@* ]] || size=${workload#*@}
    for program in "$driver" "$driver-no-mixin"; do
        [[ -x $drivers/$program ]] || continue
        for variant in "${@:--}"; do
            candidates+=("$program ${workload%@*} $size $variant")
        done
    done
    if ((${#candidates[@]} == 1)); then
        chosen=${candidates[0]}
        return
    fi
    for candidate in "${candidates[@]}"; do
        # shellcheck disable=SC2086 # a list of words
        measure $candidate
        if [[ $figure ]] && { [[ -z $best ]] || holds "$figure < $best"; }; then
            best=$figure
            chosen=$candidate
        fi
    done
}

holds() {
    awk "BEGIN { exit !($1) }"
}

median() {
    printf '%s\n' "$@" | sort -g | awk 'NF { figures[++n] = $1 }
        END { if (n) print (figures[int((n + 1) / 2)] + figures[int(n / 2) + 1]) / 2 }'
}

# measure_in_turn RUN...: sets `medians`. Taking turns spreads a busy spell over all the runs.
measure_in_turn() {
    local runs=("$@") samples=() round index
    for ((round = 0; round < PROCESSES; round++)); do
        for index in "${!runs[@]}"; do
            [[ ${runs[index]} ]] || continue
            # shellcheck disable=SC2086 # a list of words
            measure ${runs[index]}
            samples[index]+=" $figure"
        done
    done
    for index in "${!runs[@]}"; do
        # shellcheck disable=SC2086 # a list of words
        medians[index]=$(median ${samples[index]-})
    done
}

rounded() {
    awk "BEGIN { x = ${1:--1}; printf x < 0 ? \"-\" : x < 10 ? \"%.2f\" : x < 100 ? \"%.1f\" : \"%.0f\", x }"
}

# judge ROW OURS BASELINE KIND BOUND: sets `ratio`, and counts the target as met or missed.
judge() {
    local row=$1 ours=$2 baseline=$3 kind=$4 bound=$5 condition goal
    ratio=
    [[ -z $ours || -z $baseline ]] || ratio="$baseline / $ours"
    case $kind in
    faster) goal="a ratio of at least $bound" condition=${ratio:+$ratio >= $bound} ;;
    within) goal="at most $bound times the baseline" condition=${ratio:+$ours / $baseline <= $bound} ;;
    below) goal="at most $bound" condition=${ours:+$ours <= $bound} ;;
    '') return ;;
    *) die "unknown kind of target \"$kind\"" ;;
    esac
    if [[ -z $condition ]]; then
        unmeasured=$((unmeasured + 1))
    elif holds "$condition"; then
        met=$((met + 1))
    else
        missed+=("$row should have $goal")
    fi
}

# report NAME SIZE OURS BASELINE KIND BOUND
# shellcheck disable=SC2086 # runs are lists of words
report() {
    local name=$1 size=$2 ours baseline arrays='' program workload variant label=-
    local -A checksums=() checksum_sources=()
    choose "$size" $3
    ours=$chosen
    [[ $ours ]] || die "no driver for \"$3\""
    choose "$size" $4
    baseline=$chosen
    [[ $ours != tickwell\ * ]] || arrays="limit ${ours#* }"
    measure_in_turn "$ours" "$baseline" "$arrays"
    judge "$name at $size" "${medians[0]}" "${medians[1]}" "$5" "$6"
    if [[ $baseline ]]; then
        read -r program workload _ variant <<<"$baseline"
        [[ $ours == *" $workload "* ]] || program+=" $workload"
        label="${program/limit/arrays} ${variant#-}"
    fi
    echo "| $name | $size | $(rounded "${medians[0]}") | $(rounded "${medians[1]}") | ${label% }" \
        "| $(rounded "${medians[2]}") | $(rounded "$ratio") |"
}

# report_row NAME OURS BASELINE SIZES TARGET
report_row() {
    local sizes bounds index
    read -ra sizes <<<"$4"
    read -ra bounds <<<"$5"
    for index in "${!sizes[@]}"; do
        [[ -z ${SIZES-} || " $SIZES " == *" ${sizes[index]} "* ]] || continue
        report "$1" "${sizes[index]}" "$2" "$3" "${bounds[0]-}" "${bounds[index + 1]-${bounds[1]-}}"
    done
}

[[ $PROCESSES =~ ^[1-9][0-9]*$ ]] || die "PROCESSES must be a positive number"
for name; do
    grep -q "^$name *|" "$ROWS" || die "no row \"$name\" in $ROWS"
done

echo "Nanoseconds per item (memory: bytes per entity), median of $PROCESSES processes." \
    "The ratio is the baseline over ours."
echo
echo "| Workload | N | Tickwell | Baseline | Which | Arrays | Ratio |"
echo "|---|--:|--:|--:|---|--:|--:|"
while IFS='|' read -r name ours baseline sizes target; do
    name=${name// /}
    [[ $name == [a-z]* ]] || continue
    [[ $# == 0 || " $* " == *" $name "* ]] || continue
    report_row "$name" "$ours" "$baseline" "$sizes" "$target"
done <"$ROWS"
echo
echo "$met targets met, ${#missed[@]} missed, $unmeasured not measured; checksums agree."
((${#missed[@]} == 0)) || printf -- '- Missed: %s.\n' "${missed[@]}"
