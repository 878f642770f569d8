# shellcheck shell=bash
# In C and in C++, tw_lookup does not compile with a key that it would misread.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# compile LANGUAGE FIELD KEY
compile() {
    local compiler=${CC:-cc}

    [[ $1 == c ]] || compiler=${CXX:-c++}
    require "${compiler%% *}"
    cat >sample <<END
#include <tickwell.h>
typedef struct { int64_t serial; char label[8]; } Parcel;
TW_TYPE(Parcel, serial, label);
int64_t wide;
int32_t narrow;
uint8_t tiny;
const void *find(tw_context *tw) { return tw_lookup(tw, Parcel, $2, $3, TW_NULL); }
END
    # shellcheck disable=SC2046,SC2086 # lists of words
    run $compiler -x "$1" -std="${1}11" -Wall -Wextra -pedantic-errors -Werror -fsyntax-only \
        $(pkg-config --cflags tickwell) sample
}

checks_keys() {
    compile "$1" serial '&wide'
    expect_status 0
    compile "$1" label '"tea"'
    expect_status 0
    for key in '&narrow' '&tiny'; do
        compile "$1" serial "$key"
        expect_status 1
        expect_stderr TW_KEY_MUST_HAVE_THE_TYPE_OF_ITS_FIELD
    done
}

run_case keys_in_c checks_keys c
run_case keys_in_cxx checks_keys c++
run_tests
