#!/usr/bin/env bash
# Usage: shard.sh DRIVER PREFIX
# Times the continent that is installed under PREFIX without the plugin shard, on one rank and on
# two, and counts the traffic of more ranks. The runs take turns, and each figure is a median.
# Short runs see the first few cases, and long ones the epidemic. As a control, two processes run
# half as many agents each and never meet: that is the most that the machine gives to two ranks.
set -euo pipefail
export LC_ALL=C

driver=$1
world=$2/share/tickwell/continent.ini
: "${SHARD_AGENTS:=2000000}" "${SHARD_STEPS:=16}" "${SHARD_PROCESSES:=11}"
: "${SHARD_LONG_STEPS:=200}" "${SHARD_LONG_PROCESSES:=7}"
: "${SHARD_RANKS=2 4 8 16}" "${SHARD_AGENTS_EACH:=25000}"
if [[ ! -f $2/lib/tickwell/plugins/shard.so ]] || ! command -v mpirun >/dev/null; then
    echo "bench: the workload shard needs MPI, and is left out" >&2
    exit 0
fi
. "$(dirname "$0")/../shard/launcher.sh"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# measure RANKS AGENTS [OVERRIDE]: prints the highest of each figure, and the checksum.
measure() {
    mpirun -n "$1" "$driver" "$world" "$SHARD_STEPS" plugin.stats.file= \
        "plugin.continent.agents=$2" "${@:3}" </dev/null |
        awk '{ for (i = 1; i < 5; i++) if ($i > most[i]) most[i] = $i; checksum = $5 }
            END { print most[1] + 0, most[2] + 0, most[3] + 0, most[4] + 0, checksum }'
}

# median FILE COLUMN
median() {
    cut -d ' ' -f "$2" "$folder/$1" | sort -g | sed -n "$((($(wc -l <"$folder/$1") + 1) / 2))p"
}

# row NAME COLUMN FILE OTHER_FILE ['<='|'>=' TARGET]
row() {
    awk -v name="$1" -v a="$(median "$3" "$2")" -v b="$(median "$4" "$2")" -v way="${5-}" -v target="${6-}" \
        'BEGIN { printf "| %s | %.1f | %.1f | %.2f | %s %s | %s |\n", name, a, b, a / b, way, target,
            !way ? "" : (way == "<=" ? a / b <= target : a / b >= target) ? "met" : "MISSED" }'
}

# expect_one_checksum FILE FILE
expect_one_checksum() {
    if [[ $(cut -d ' ' -f 5 "$folder/$1" "$folder/$2" | sort -u | wc -l) != 1 ]]; then
        echo "bench: one rank and two have different checksums" >&2
        exit 1
    fi
}

(
    # As mpirun places ranks by default. The tests' settings are for more ranks than cores.
    unset OMPI_MCA_hwloc_base_binding_policy OMPI_MCA_mpi_yield_when_idle
    for ((turn = 0; turn < SHARD_PROCESSES; turn++)); do
        measure 1 "$SHARD_AGENTS" plugin.shard.enabled=no >>"$folder/plain"
        measure 1 "$SHARD_AGENTS" >>"$folder/one"
        measure 2 "$SHARD_AGENTS" >>"$folder/two"
        measure 2 $((SHARD_AGENTS / 2)) plugin.shard.enabled=no >>"$folder/halves"
    done
    SHARD_STEPS=$SHARD_LONG_STEPS
    for ((turn = 0; turn < SHARD_LONG_PROCESSES; turn++)); do
        measure 1 "$SHARD_AGENTS" >>"$folder/long-one"
        measure 2 "$SHARD_AGENTS" >>"$folder/long-two"
    done
)
expect_one_checksum one two
expect_one_checksum long-one long-two

printf '\n| shard, %s agents | first | second | ratio | target | |\n' "$SHARD_AGENTS"
echo '|---|--:|--:|--:|---|---|'
row "ms a step, of $SHARD_LONG_STEPS: one rank, two ranks" 1 long-one long-two '>=' 1.7
row "MiB a rank, in $SHARD_LONG_STEPS steps: two ranks, one rank" 2 long-two long-one '<=' 0.65
row "ms a step, of $SHARD_STEPS: one rank, two ranks" 1 one two '>=' 1.7
row "ms a step, of $SHARD_STEPS: no plugin, two separate halves" 1 plain halves
row "MiB a rank, in $SHARD_STEPS steps: two ranks, one rank" 2 two one '<=' 0.65
row "ms a step, of $SHARD_STEPS: one rank, no plugin" 1 one plain '<=' 1.15

printf '\n| ranks | agents each | bytes a step | messages a step |\n|--:|--:|--:|--:|\n'
read -r _ _ bytes messages _ <"$folder/two"
echo "| 2 | $((SHARD_AGENTS / 2)) | $bytes | $messages |"
for ranks in $SHARD_RANKS; do
    measure "$ranks" $((ranks * SHARD_AGENTS_EACH)) >"$folder/traffic"
    read -r _ _ bytes messages _ <"$folder/traffic"
    echo "| $ranks | $SHARD_AGENTS_EACH | $bytes | $messages |"
done
