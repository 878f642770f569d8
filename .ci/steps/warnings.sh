# shellcheck shell=bash
# Both compilers, with warnings as errors.

headers_compile_alone() {
    local compiler=$1 standard=$2 header flags=(-x c -Wstrict-prototypes)
    [[ $standard != c++* ]] || flags=(-x c++)
    for header in sdk/tickwell.h sdk/tickwell/*.h; do
        printf '#include <%s>\nint main(void) { return 0; }\n' "${header#sdk/}" |
            "$compiler" -std="$standard" "${flags[@]}" -Isdk -fsyntax-only -Wall -Wextra -Wshadow \
                -Wconversion -Wundef -pedantic-errors -Werror -
    done
}

sources_have_no_warning() {
    local compile=("$1" "@$WORK/flags.rsp" -Werror -fsyntax-only) driver
    sources '*.c' | sed '/^tests\/bench\//d' | xargs -r -P "$JOBS" -n 8 "${compile[@]}"
    # From standard input, so that the kept headers beside a driver count as system headers.
    for driver in $(sources '*.c' | grep '^tests/bench/'); do
        echo "$driver"
        "${compile[@]}" -isystem tests/bench -x c - <"$driver"
    done
}

for compiler in gcc clang; do
    check "$compiler has no warning" sources_have_no_warning "$compiler"
    for standard in c11 c17 c++11 c++17 c++20; do
        check "the SDK's headers compile with $compiler as $standard" \
            headers_compile_alone "$compiler" "$standard"
    done
done
