# shellcheck shell=bash
# Both compilers, at their least and their most, against the build of the `tests` step.

gives_the_same() {
    configure_in "$1${2%% *}" CC="$1" CFLAGS="$2" DOXYGEN= "${CORE_ONLY[@]}"
    run_make
    run_make plugins/churn.la
    expect_the_same_results "$PWD/test-env" tickwell
}

for compiler in gcc clang; do
    for flags in -O0 '-O3 -march=native'; do
        check "$compiler $flags gives the same checksums" gives_the_same "$compiler" "$flags"
    done
done
