# shellcheck shell=bash
# The shape of the tree, and who may include whom.

LAYERS='base io reflect store watch change bus loop context entity plugin tick render scene snapshot world reload diagnose ini run replay cli'

# only_these ALLOWED: fails, naming them, if standard input has other lines.
only_these() {
    ! sort -u | grep -Fvx "${1// /$'\n'}"
}

tracked_files() {
    git ls-files --cached --others --exclude-standard "$@"
}

top_level_is_as_documented() {
    tracked_files | cut -d/ -f1 | sed '/^\./d' |
        only_these 'autogen.sh configure.ac Makefile.am README.md sdk host plugins config tests docs'
}

host_holds_only_layers() {
    tracked_files host | cut -d/ -f2 | only_these "$LAYERS"
}

includes_point_downwards() {
    # shellcheck disable=SC2046 # a list of words
    awk -v layers="$LAYERS" -f .ci/includes.awk $(find sdk host plugins -name '*.[ch]')
}

# A declaration in the wrong header, or a public call, can lead upwards without an #include.
host_symbols() {
    local source
    for source in host/*/*.c; do
        find "build/${source%/*}" -name "*tickwell*-$(basename "$source" .c).o"
    done | xargs nm -A --extern-only
}

symbols_point_downwards() {
    [[ -f build/Makefile ]] || ./autogen.sh --run
    make -s -j"$JOBS" -C build
    host_symbols | awk -v layers="$LAYERS" -f .ci/symbols.awk
}

a_planted_circle_is_refused() {
    local report
    if report=$({ host_symbols && echo 'host/store/planted.o: U tw_world_new'; } |
        awk -v layers="$LAYERS" -f .ci/symbols.awk); then
        return 1
    fi
    grep -F 'uses tw_world_new: world is above store' <<<"$report"
}

folders_stay_small() {
    local total layer lines large=0
    total=$(cat host/*/*.[ch] | wc -l)
    for layer in $LAYERS; do
        lines=$(cat "host/$layer"/*.[ch] | wc -l)
        if ((lines * 7 > total)) || [[ $layer == world && $lines -ge 1500 ]]; then
            echo "host/$layer has $lines of the host's $total lines"
            large=1
        fi
    done
    return $large
}

# Whole folders are distributed, so nothing else would notice a file that is never built or run.
every_source_is_listed() {
    local listed file unlisted=0
    listed=$(find . -name '*.am' -not -path './build*' -exec cat {} +)
    for file in $(find host plugins -name '*.c') $(grep -rl '^Suite \*test_suite(void)$' tests) \
        $(grep -rlx --include='*.sh' run_tests tests) $(find sdk/tickwell* -name '*.h'); do
        if [[ $listed != *"$file"* && $listed != *"${file%.c}.test"* ]]; then
            echo "$file is in no .am fragment"
            unlisted=1
        fi
    done
    return $unlisted
}

check "the top level holds only the documented entries" top_level_is_as_documented
check "host/ holds only the layers" host_holds_only_layers
check "layers include only those below; plugins and the command only sdk/" includes_point_downwards
check "layers use only the symbols of those below" symbols_point_downwards
check "a planted circle between layers is refused" a_planted_circle_is_refused
check "no layer is over a seventh of the host, and world is under 1,500 lines" folders_stay_small
check "every source, header and test is part of the build" every_source_is_listed
