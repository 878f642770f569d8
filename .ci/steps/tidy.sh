# shellcheck shell=bash

all_c_is_tidy() {
    local flags
    mapfile -t flags < <(xargs -n 1 <"$WORK/flags.rsp")
    # The analyzer's default budget per function would take most of CI's time.
    sources '*.c' | xargs -P "$JOBS" -I{} clang-tidy --quiet {} -- "${flags[@]}" \
        -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=30000
}

check "clang-tidy" all_c_is_tidy
