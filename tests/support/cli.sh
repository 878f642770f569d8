# shellcheck shell=bash
# Command-line tests: source this, define functions named test_*, and end with run_tests.
# Each case runs in a subshell under `set -e`, in an empty folder of its own.

# fail MESSAGE: ends the case, showing the output of the last `run`.
fail() {
    echo "$*"
    if [[ -f $STDOUT ]]; then
        echo "command: $last_command"
        head -n 40 "$STDOUT" | sed 's/^/stdout: /'
        head -n 60 "$STDERR" | sed 's/^/stderr: /'
    fi
    exit 1
}

# skip REASON: ends the case as skipped.
skip() {
    echo "$*" >"$case_folder/skipped"
    exit 0
}

# require PROGRAM...: skips the case unless all are installed.
require() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "needs $program"
    done
}

# require_plugin NAME: skips the case if this build left the plugin out.
require_plugin() {
    [[ -f $TEST_BUILD_DIR/plugins/.libs/$1.so ]] || skip "built without the $1 plugin"
}

# sanitized: true in a build with a sanitizer.
sanitized() {
    [[ $CFLAGS == *-fsanitize=* ]]
}

# run COMMAND...: keeps its status in $status and its output in the files $STDOUT and $STDERR.
run() {
    last_command=$*
    status=0
    "$@" >"$STDOUT" 2>"$STDERR" || status=$?
}

expect_status() {
    [[ $status == "$1" ]] || fail "expected status $1, got $status"
}

# expect_in FILE TEXT...: each text occurs in the file, literally.
expect_in() {
    local file=$1 text
    shift
    for text; do
        [[ $(<"$file") == *"$text"* ]] || fail "expected in ${file##*/}: $text"
    done
}

# expect_not_in FILE TEXT...: none of the texts occurs in the file.
expect_not_in() {
    local file=$1 text
    shift
    [[ -f $file ]] || fail "no such file: $file"
    for text; do
        [[ $(<"$file") != *"$text"* ]] || fail "not expected in ${file##*/}: $text"
    done
}

expect_stdout() { expect_in "$STDOUT" "$@"; }
expect_stderr() { expect_in "$STDERR" "$@"; }

# expect_match FILE PATTERN: a line matches the extended regular expression.
expect_match() {
    grep -Eq -- "$2" "$1" || fail "expected in ${1##*/} a line that matches: $2"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "expected \"$2\", got \"$1\""
}

# wait_until COMMAND...: retries until it succeeds; fails the case after a minute.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.02
    done
}

# compile_program OUTPUT SOURCE_OR_FLAG...: against this tree's SDK, with this build's flags.
compile_program() {
    local output=$1
    shift
    # shellcheck disable=SC2046,SC2086 # these are lists of words
    $CC -std=c11 $CFLAGS $LDFLAGS "$@" -o "$output" $(pkg-config --cflags --libs tickwell) -lm
}

# compile_plugin OUTPUT.so SOURCE_OR_FLAG...
compile_plugin() {
    compile_program "$@" -shared -fPIC
}

stop_background_jobs() {
    local job
    for job in $(jobs -p); do
        kill "$job" 2>/dev/null || true
    done
}

enter_case() {
    STDOUT=$case_folder/stdout
    STDERR=$case_folder/stderr
    set -eE
    trap 'echo "line $LINENO: status $? from: $BASH_COMMAND" >&2' ERR
    trap stop_background_jobs EXIT
    cd "$case_folder/work"
}

# run_case NAME COMMAND...: one case, for scripts that make theirs from data.
# Do not call it in a condition, where the shell would ignore `set -e`.
run_case() {
    local name=$1 result
    shift
    [[ $name == *"${TEST_CASE-}"* ]] || return 0
    case_count=$((case_count + 1))
    case_folder=$suite_folder/$case_count
    mkdir -p "$case_folder/work"
    (
        enter_case
        "$@"
    ) >"$case_folder/log" 2>&1 </dev/null
    result=$?
    if ((result != 0)); then
        failure_count=$((failure_count + 1))
        echo "not ok $case_count - $name"
        sed 's/^/# /' "$case_folder/log"
    elif [[ -f $case_folder/skipped ]]; then
        echo "ok $case_count - $name # SKIP $(<"$case_folder/skipped")"
    else
        echo "ok $case_count - $name"
    fi
}

# run_tests: runs every test_* function, in alphabetical order, and ends the script.
run_tests() {
    local function
    for function in $(compgen -A function test_); do
        run_case "${function#test_}" "$function"
    done
    echo "1..$case_count"
    exit $((failure_count > 0))
}

# run_tests_at_once N: the same, with N cases at a time. It is for cases that mostly wait.
run_tests_at_once() {
    local function results=()
    for function in $(compgen -A function test_); do
        [[ ${function#test_} == *"${TEST_CASE-}"* ]] || continue
        (($(jobs -rp | wc -l) < $1)) || wait -n
        results+=("$suite_folder/$function.tap")
        run_case "${function#test_}" "$function" >"${results[-1]}" &
        case_count=$((case_count + 1))
    done
    wait
    cat "${results[@]}" </dev/null
    echo "1..$case_count"
    exit $(($(cat "${results[@]}" </dev/null | grep -c '^ok') < case_count))
}

: "${TICKWELL:?run this through test-env in the build folder}"
case_count=0
failure_count=0
suite_folder=$(mktemp -d -t tickwell-test-XXXXXX) || exit 1
trap 'chmod -R u+rwX "$suite_folder"; rm -rf "$suite_folder"' EXIT
