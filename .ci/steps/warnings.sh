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

check "the build's flags are known" write_compile_flags
for compiler in gcc clang; do
    check "$compiler has no warning" \
        each_source "$compiler" "@$WORK/flags.rsp" -Werror -fsyntax-only {}
    for standard in c11 c17 c++11 c++17 c++20; do
        check "the SDK's headers compile with $compiler as $standard" \
            headers_compile_alone "$compiler" "$standard"
    done
done
