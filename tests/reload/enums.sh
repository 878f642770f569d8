# shellcheck shell=bash
# A reload that renumbers an enum needs every plugin that has its names to be rebuilt.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# build NAME BODY CONSTANTS FILE
build() {
    cat >"$1.c" <<END
#include <tickwell.h>
typedef enum { $3 } Mood;
typedef struct { Mood mood; } Temper;
TW_ENUM(Mood, $3);
TW_TYPE(Temper, TW_NAMED(mood, Mood));
static tw_status init(tw_context *tw) { $2; return TW_OK; }
TW_STATELESS_PLUGIN("$1", "1.0", init, NULL);
END
    compile_plugin "$4" "$1.c"
}

# is_behind BODY: that of a second plugin, beside the one that registers the component.
is_behind() {
    local owner='tw_component_with(tw, Temper, TW_SINGLETON)'
    build owner "$owner" 'CALM, ANGRY' owner.so
    build owner "$owner" 'SHY, CALM, ANGRY' owner.new
    build other "$1" 'CALM, ANGRY' other.so
    build other "$1" 'SHY, CALM, ANGRY' other.new
    printf '[world]\nreload = yes\n[plugin.owner]\n[plugin.other]\n' >world.ini
    cat >main.c <<'END'
#include <tickwell/testing.h>
int main(void)
{
    tw_test *test = tw_test_open("world.ini");
    tw_context *tw = tw_test_start(test);

    for (int i = 0; i < 2; i++) {
        if (i ? rename("other.new", "other.so") : rename("owner.new", "owner.so"))
            return 1;

        const tw_status status = tw_world_reload(tw_test_world(test), NULL);
        const int *mood = tw_get_type(tw, tw_global(tw), tw_type_by_name(tw, "Temper"));
        printf("%s %d\n", status ? tw_error(tw) : "reloaded", *mood);
    }
    tw_test_discard(test);
    return 0;
}
END
    compile_program main main.c
    run ./main
    expect_status 0
    expect_match "$STDOUT" 'plugin "other" is behind.* 0$'
    expect_stdout 'reloaded 1'
}

run_case a_plugin_that_registers_it_too is_behind 'tw_component(tw, Temper)'
run_case a_plugin_that_only_reads_it is_behind 'tw_has(tw, tw_global(tw), Temper)'
run_tests
