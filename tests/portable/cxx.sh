# shellcheck shell=bash
# In C++, the type macros refuse what cannot be copied as bytes, listed or not.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# compile MEMBER MACRO
compile() {
    require "${CXX:-c++}"
    printf '%s\n' '#include <string>' '#include <tickwell.h>' '#include <utility>' \
        "struct Fish { float kg; $1; };" "$2;" >sample.cpp
    # shellcheck disable=SC2046 # a list of words
    run "${CXX:-c++}" -std=c++11 -Wall -Wextra -pedantic-errors -Werror -fsyntax-only \
        $(pkg-config --cflags tickwell) sample.cpp
}

refused() {
    compile "$@"
    expect_status 1
    expect_stderr "must be trivially copyable"
}

accepted() {
    compile "$@"
    expect_status 0
}

run_case indexes_and_links accepted 'int32_t cell; tw_entity prey' 'TW_TYPE(Fish, kg, cell, prey);
float use(tw_context *tw, const tw_batch *batch, int32_t cell)
{
    tw_index(tw, Fish, cell);
    tw_link(tw, Fish, prey, TW_LINK_CLEAR);
    tw_linked(tw, Fish, prey, *tw_lookup(tw, Fish, cell, &cell, nullptr), nullptr);
    return tw_read_via(batch, Fish)->kg - tw_read_old(batch, Fish)->kg;
}
struct Last {}'
run_case a_string_that_is_not_listed refused 'std::string name' 'TW_TYPE(Fish, kg)'
run_case a_string_in_an_opaque_type refused 'std::string name' 'TW_OPAQUE_TYPE(Fish)'
run_case a_string_under_another_name refused 'std::string name' 'TW_TYPE_AS(Catch, Fish, kg)'
run_case a_destructor refused '~Fish() {}' 'TW_TYPE(Fish, kg)'
run_case a_pointer_to_a_string accepted 'std::string *name' 'TW_TYPE(Fish, kg)'
run_case a_pair_and_an_initialiser accepted 'std::pair<int, int> at; int age = 1' \
    'TW_TYPE(Fish, kg, age)'
run_tests
