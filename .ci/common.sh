# shellcheck shell=bash
# What the steps share. They run from the top of the source tree.

SOURCE=$PWD
WORK=$SOURCE/build-ci
JOBS=$(getconf _NPROCESSORS_ONLN)

# Autoconf would choose bash, in which libtool takes twice as long as in Debian's sh.
export CONFIG_SHELL=/bin/sh

# Copies that must stay as they are, so they are neither formatted nor linted.
KEPT_COPIES='^tests/abi/[0-9]|^tests/install/example/|^tests/bench/(bench\.h|workloads\.h|limit_driver\.c)$'

CORE_ONLY=(--without-sdl --without-microhttpd --without-enet --without-mpi)

# record PASS|FAIL|SKIP NAME
record() {
    echo "$1 $2" | tee -a "$RESULTS"
}

# check NAME COMMAND...: one result. The command runs under `set -e` and its output is shown if it
# fails. The status is left in $status, since the shell ignores `set -e` inside a condition.
check() {
    local name=$1 log
    shift
    log=$(mktemp "$WORK/log-XXXXXX")
    (
        set -e
        "$@"
    ) >"$log" 2>&1 </dev/null
    status=$?
    if ((status == 0)); then
        record PASS "$name"
    else
        tail -n 300 "$log"
        record FAIL "$name"
    fi
    rm -f "$log"
}

# check_suite NAME COMMAND...: for a command that runs `make check`; each case is a result too.
# Its output stays in $WORK/NAME.log.
check_suite() {
    local name=$1 log=$WORK/$1.log
    shift
    check "$name: the suite builds and passes" logged "$log" "$@"
    sed -En "/^# TOTAL/q; s/^(PASS|SKIP|FAIL): /\1 $name: /p; s/^(ERROR|XPASS): /FAIL $name: /p" \
        "$log" >>"$RESULTS"
    grep -E '^# (PASS|SKIP|FAIL|ERROR):' "$log" | sort -u | xargs
}

logged() {
    local log=$1
    shift
    VERBOSE=1 "$@" 2>&1 | tee "$log" | { grep -Ev '^(PASS:|SKIP:|ok| +CC| +CCLD) ' || true; }
}

# configure_in NAME OPTION...: configures $WORK/NAME and moves there.
configure_in() {
    mkdir -p "$WORK/$1"
    cd "$WORK/$1" || return
    shift
    "$SOURCE/configure" --quiet "$@"
}

# The `tests` step builds through autogen.sh, and so with the real libtool throughout.
run_make() {
    make -s -j"$JOBS" LIBTOOL="$SOURCE/.ci/libtool" "$@"
}

# make_value EXPRESSION: what the Makefile of the current folder expands it to.
make_value() {
    make -s --eval "make-value: ; @: \$(info $1)" make-value
}

# sources PATTERN: our own files with names that match, within $ONLY if that is set.
sources() {
    find sdk host plugins tests docs -name "$1" | grep -Ev "$KEPT_COPIES" | grep -E "${ONLY-}" | sort
}

# Leaves in $WORK/flags.rsp, for `cc @file`, flags that compile any source file as the build does.
# shellcheck disable=SC2016 # make expands these
write_compile_flags() (
    configure_in plain --enable-assertions --with-sdl --with-microhttpd --with-enet --with-mpi \
        --with-check --disable-dependency-tracking
    {
        echo "-std=c11 -pthread -I$PWD"
        make_value '$(DEFS) $(libtickwell_la_CPPFLAGS) $(SUPPORT_CPPFLAGS) $(WARNING_CFLAGS)'
        make_value '$(patsubst -I%,-isystem %,$(SDL_CFLAGS) $(MICROHTTPD_CFLAGS) $(ENET_CFLAGS))'
        make_value '$(patsubst -I%,-isystem %,$(MPI_CFLAGS))'
    } >"$WORK/flags.rsp"
    # shellcheck disable=SC2046 # a list of words
    run_make folders.stamp $(make_value '$(BUILT_SOURCES)')
)

# Moves to the build that the steps `sanitizers` and `fuzz` share. Its counters guide libFuzzer, at
# much less cost to the tests than all of -fsanitize=fuzzer-no-link.
configure_sanitized() {
    configure_in address --enable-assertions CC=clang CFLAGS="-O1 -g1 -fno-omit-frame-pointer \
-fsanitize=address,undefined -fno-sanitize-recover=all -fsanitize-coverage=inline-8bit-counters,pc-table"
    # A status of their own, so that a test which expects 1 cannot pass on a report.
    export UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
    export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
    # Clang 14 may misjudge the thread-local storage of a plugin's library, and then crashes as it
    # looks for leaks: https://github.com/google/sanitizers/issues/1322
    ASAN_OPTIONS+=:intercept_tls_get_addr=0
}

# expect_the_same_results COMMAND...: compares another build's `tickwell` with that of the `tests`
# step, over $TICKS ticks of the pond.
expect_the_same_results() {
    local results=("$SOURCE/tests/portable/results.sh" "${TICKS-60}" "$WORK/duel-$BASHPID.twr")
    local expected actual
    [[ -f $SOURCE/build/plugins/churn.la ]] || "$SOURCE/autogen.sh" --check
    cd "$WORK" || return
    expected=$("${results[@]}" "$SOURCE/build/test-env" tickwell)
    actual=$("${results[@]}" "$@")
    diff <(echo "$expected") <(echo "$actual")
}
