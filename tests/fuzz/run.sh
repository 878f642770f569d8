#!/usr/bin/env bash
# Usage, in the build folder: ./test-env ../tests/fuzz/run.sh TARGET [LIBFUZZER_OPTION|FILE...]
# Fuzzes a target, or runs it on the files, which need absolute paths. See tests/README.md.
set -eu

target=$1
shift
fuzz=$TEST_SOURCE_DIR/tests/fuzz
fixtures=$TEST_SOURCE_DIR/tests/faults/fixtures
findings=$TEST_BUILD_DIR/fuzz-findings

# Two levels deep, so that ".." in an input is still inside.
folder=$(mktemp -d -t tickwell-fuzz-XXXXXX)
trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder/seeds" "$folder/corpus" "$folder/work" "$findings"
cd "$folder/work"
cp "$fixtures/scene.json" "$fixtures/world.ini" .

run_workshop() {
    "$TICKWELL" run "$@" >log 2>&1 || { cat log && exit 1; }
}

# The binary seeds are made afresh, so that they always fit the plugin.
case $target in
ini)
    cp world.ini ../seeds
    iconv -f UTF-8 -t UTF-16 world.ini >../seeds/utf-16.ini
    ;;
packets)
    printf '\000\003\000\077\000\077' >../seeds/fair
    printf '\000\017\001\006\004\005\005\001\000\000\000\007' >../seeds/forged
    printf '\000\007\004\002\003\001\005\002\001\001\000\037' >../seeds/damaged
    printf '\000\037\002\005\005\001\002\003\004\000\017' >../seeds/checksum
    printf '\003\002\001\001\000\003' >../seeds/stranger
    ;;
scene | shares) cp scene.json ../seeds ;;
snapshot)
    for ticks in 0 1 4; do
        run_workshop --ticks $ticks --save ../seeds/$ticks.tws
    done
    run_workshop --ticks 2 --set plugin.workshop.wide=yes --save ../seeds/wide.tws
    ;;
recording)
    run_workshop --ticks 1 --record ../seeds/short.rec
    run_workshop --ticks 4 --set world.seed=2 --set plugin.workshop.size=3 --record ../seeds/long.rec
    ;;
esac
[[ ! -d $fuzz/seeds/$target ]] || cp "$fuzz/seeds/$target"/* ../seeds

options=(-max_len=8192 -timeout=25 -print_final_stats=1 "-artifact_prefix=$findings/$target-")
words=$fuzz/${target/shares/scene}.dict
[[ ! -f $words ]] || options+=("-dict=$words")
[[ -f ${*: -1} && $# -gt 0 ]] || options+=("${FUZZ_CORPUS-../corpus}" ../seeds)

FUZZ_TARGET=$target TMPDIR=$folder/work TICKWELL_PLUGIN_PATH='' \
    "$TEST_BUILD_DIR/tests/fuzz/fuzzer" "${options[@]}" "$@"
