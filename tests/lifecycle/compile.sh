# What the SDK's macros accept and refuse, in C and in C++.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# compiles LANGUAGE FLAG... <CODE: with a type, a tag and a context declared before the code.
compiles() {
    local compiler="$CC -std=c11 -x c"
    [[ $1 == c ]] || compiler="${CXX:-c++} -std=c++17 -x c++"
    shift
    {
        echo '#include <tickwell.h>'
        echo 'typedef struct { float kg; } Mass; TW_TYPE(Mass, kg); TW_TAG(Frozen);'
        cat
    } >sample
    # shellcheck disable=SC2046,SC2086 # these are lists of words
    run $compiler -fsyntax-only "$@" $(pkg-config --cflags tickwell) sample
}

hook_taking() {
    echo "static void hook(tw_context *, tw_entity, $1, const tw_origin *);"
    echo 'void add(tw_context *tw) { tw_debug_hook(tw, TW_ADDED, Mass, hook); }'
}

# Without -Werror, so that a mere warning does not pass for a refusal.
expect_only_the_right_hook_compiles() {
    compiles "$@" < <(hook_taking 'const Mass *')
    expect_status 0
    compiles "$@" < <(hook_taking 'Mass *')
    expect_status 1
    compiles "$@" < <(hook_taking 'const float *')
    expect_status 1
}

test_a_hook_of_the_wrong_signature_does_not_compile() {
    expect_only_the_right_hook_compiles c
    expect_only_the_right_hook_compiles c -DNDEBUG
}

test_a_hook_of_the_wrong_signature_does_not_compile_as_cxx() {
    require "${CXX:-c++}"
    expect_only_the_right_hook_compiles c++
}

test_an_unused_type_gives_no_warning() {
    compiles c -Wall -Wextra -pedantic-errors -Werror </dev/null
    expect_status 0
}

# Some warnings come only from the optimiser, once the macros' inline code is part of the caller.
test_the_inline_code_gives_no_warning_at_any_optimisation() {
    local level compiler
    cat >sample <<'END'
#include <tickwell.h>
typedef struct { int32_t n; double wide; } Padded; TW_TYPE(Padded, n, wide);
typedef struct { char text[301]; } Large; TW_TYPE(Large, text);
TW_TAG(Frozen);
void queue(tw_context *tw, const Large *large, const tw_type *any, int32_t count);
void queue(tw_context *tw, const Large *large, const tw_type *any, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        Padded padded;
        padded.n = i;
        padded.wide = 1;
        const tw_entity entity = tw_spawn_with(tw, tw_value(Padded, &padded), tw_value(Large, large),
                                               tw_default(Frozen), {any, &padded});
        tw_add(tw, entity, Padded, &padded);
        tw_add(tw, entity, Large, large);
        tw_add_tag(tw, entity, Frozen);
        tw_remove(tw, entity, Large);
        tw_destroy(tw, entity);
        tw_post(tw, Padded, &padded);
        tw_post_to(tw, entity, Frozen, TW_NULL);
    }
}
END
    require "${CXX:-c++}"
    for compiler in "$CC -std=c11 -x c" "${CXX:-c++} -std=c++17 -x c++"; do
        for level in -O0 -Og -O1 -Os -O2 -O3; do
            # shellcheck disable=SC2046,SC2086 # these are lists of words
            run $compiler "$level" -Wall -Wextra -pedantic-errors -Werror \
                $(pkg-config --cflags tickwell) -c sample
            expect_status 0
        done
    done
}

test_a_pointer_or_a_whole_struct_cannot_be_listed() {
    compiles c <<<'typedef struct { int *to; } Link; TW_TYPE(Link, to);'
    expect_status 1
    compiles c <<<'typedef struct { Mass mass; } Body; TW_TYPE(Body, mass);'
    expect_status 1
    compiles c <<<'typedef struct { Mass mass; } Body; TW_TYPE(Body, mass.kg);'
    expect_status 0
}

test_a_value_of_another_type_is_diagnosed() {
    compiles c -Werror <<<'void f(tw_context *tw, Mass *m) { tw_add(tw, tw_global(tw), Mass, m); }'
    expect_status 0
    compiles c -Werror <<<'void f(tw_context *tw, int *n) { tw_add(tw, tw_global(tw), Mass, n); }'
    expect_status 1
}

test_reflection_and_the_macros_work_from_cxx() {
    require "${CXX:-c++}"
    # The library may need the sanitizers of the C compiler, so that links the program.
    # shellcheck disable=SC2046 # a list of words
    "${CXX:-c++}" -std=c++17 -Wall -Wextra -pedantic-errors -Werror -fno-exceptions -fPIC \
        $(pkg-config --cflags tickwell) -c "$TEST_SOURCE_DIR/tests/lifecycle/reflection.cpp"
    compile_program reflection reflection.o
    run ./reflection
    expect_status 0
    expect_equal "$(<"$STDOUT")" "$(printf '%s\n' 'mood 2 1' 'alive 11 1' 'label 13 6' \
        'pos.x 9 4' 'weights 10 16' 'target 12 8' 'gained 71' 'angry pike at 3, frozen')"
}

run_tests
