# shellcheck shell=bash
# The README's two commands.

no_warnings_in() {
    ! grep -A 6 ': warning: ' "$1"
}

git_status() {
    [[ ! -e .git ]] || git status --porcelain
}

git_status >"$WORK/git-status"
check_suite tests ./autogen.sh --check
# Some warnings come only from the optimiser, which the `warnings` step does not run.
check "the optimised build has no warning" no_warnings_in "$WORK/tests.log"
check "./autogen.sh --run" ./autogen.sh --run
check "they leave git status as it was" diff "$WORK/git-status" <(git_status)
