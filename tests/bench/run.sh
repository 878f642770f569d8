#!/usr/bin/env bash
# Usage: [PROCESSES=5] [SIZES='N...'] [ROWS=rows.txt] run.sh DRIVER_FOLDER [ROW...]
# Measures the rows and prints a Markdown table. The status is 1 if a driver fails or checksums
# differ; a missed target only shows in the table.
set -euo pipefail
export LC_ALL=C

drivers=$1
shift
: "${PROCESSES:=5}" "${ROWS:=$(dirname "$0")/rows.txt}"
met=0
missed=0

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

# judge OURS BASELINE KIND BOUND: sets `ratio`, `goal` and `result`.
judge() {
    local ours=$1 baseline=$2 kind=$3 bound=$4 condition=
    ratio='' goal=- result=-
    [[ -z $ours || -z $baseline ]] || ratio="$baseline / $ours"
    case $kind in
    faster) goal="at least $bound" condition=${ratio:+$ratio >= $bound} ;;
    within) goal="ours at most $bound times" condition=${ratio:+$ours / $baseline <= $bound} ;;
    below) goal="ours at most $bound" condition=${ours:+$ours <= $bound} ;;
    '') return ;;
    *) die "unknown kind of target \"$kind\"" ;;
    esac
    if [[ -z $condition ]]; then
        result="not measured"
    elif holds "$condition"; then
        result=met met=$((met + 1))
    else
        result='**missed**' missed=$((missed + 1))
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
    judge "${medians[0]}" "${medians[1]}" "$5" "$6"
    if [[ $baseline ]]; then
        read -r program workload _ variant <<<"$baseline"
        [[ $ours == *" $workload "* ]] || program+=" $workload"
        label="${program/limit/arrays} ${variant#-}"
    fi
    echo "| $name | $size | $(rounded "${medians[0]}") | $(rounded "${medians[1]}") | ${label% }" \
        "| $(rounded "${medians[2]}") | $(rounded "$ratio") | $goal | $result |"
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
echo "| Workload | N | Tickwell | Baseline | Which | Arrays | Ratio | Target | Result |"
echo "|---|--:|--:|--:|---|--:|--:|---|---|"
while IFS='|' read -r name ours baseline sizes target; do
    name=${name// /}
    [[ $name == [a-z]* ]] || continue
    [[ $# == 0 || " $* " == *" $name "* ]] || continue
    report_row "$name" "$ours" "$baseline" "$sizes" "$target"
done <"$ROWS"
echo
echo "$met targets met, $missed missed; checksums agree."
