# shellcheck shell=bash
# The library that the `tests` step built, against the stored ABI of each release.

DESCRIPTION=$WORK/libtickwell.abi

describe_the_library() {
    [[ -f build/Makefile ]] || ./autogen.sh --run
    make -s -j"$JOBS" -C build libtickwell.la
    tests/abi/describe.sh build/.libs/libtickwell.so >"$DESCRIPTION"
}

# compare_edited SED_SCRIPT: the comparison of the library with a stored form that differs so.
compare_edited() {
    sed -E "$1" "$DESCRIPTION" >"$WORK/edited.abi"
    tests/abi/compare.sh "$WORK/edited.abi" "$DESCRIPTION"
}

# is_refused TEXT SED_SCRIPT
is_refused() {
    local report
    if report=$(compare_edited "$2"); then
        echo "not noticed: $2"
        return 1
    fi
    grep -F "$1" <<<"$report"
}

planted_breaks_are_refused() {
    is_refused tw_gone 's/tw_quit/tw_gone/g'
    is_refused 'tw_quit is new' "/<elf-symbol name='tw_quit'/d"
    is_refused alpha "/<class-decl name='tw_batch' size/,/<\/class-decl>/{s/'dt'/'alpha'/;t;s/'alpha'/'dt'/}"
    is_refused tw_part "s/(<class-decl name='tw_part' size-in-bits=)'128'/\1'64'/"
    is_refused TW_LATE "s/(name='TW_LATE' value=)'3'/\1'9'/"
}

check "the library is described" describe_the_library
if ((status == 0)); then
    for stored in tests/abi/*/libtickwell.abi; do
        check "the library only adds to $stored" tests/abi/compare.sh "$stored" "$DESCRIPTION"
    done
    check "the comparison refuses planted breaks" planted_breaks_are_refused
fi
