# shellcheck shell=bash
# The words of queries, "mut" and "changed", as the names of other things.
. "$TEST_SOURCE_DIR/tests/run/common.sh"

# check_with STATEMENT: checks a world whose plugin does that in its init.
check_with() {
    cat >fish.c <<END
#include <tickwell.h>
TW_TAG(Fin);
TW_UNUSED static void swim(tw_context *tw, const tw_batch *batch) {}
TW_UNUSED static void hear(tw_context *tw, const tw_events *events) {}
static tw_status init(tw_context *tw) { tw_component(tw, Fin); $1; return TW_OK; }
TW_STATELESS_PLUGIN("fish", "1.0", init, NULL);
END
    compile_plugin fish.so fish.c
    world '[plugin.fish]' "${@:2}"
    run "$TICKWELL" check
}

test_a_system_may_have_either_name() {
    check_with 'tw_system(tw, "mut", TW_FIXED, "mut Fin", swim);
        tw_register_system(tw, TW_DESC(tw_system_desc, .name = "changed", .query = "Fin",
                                       .run = swim, .on_added = swim))' \
        '[systems]' 'order = fish.changed, fish.mut'
    expect_status 0
    expect_equal "$(grep -Eo '^fixed fish\.[a-z]+' "$STDOUT" | xargs)" \
        "fixed fish.changed fixed fish.mut"
}

test_an_event_may_not_and_is_told_why() {
    check_with 'tw_subscribe(tw, "changed", hear)'
    expect_status 2
    expect_stderr 'is not "mut" or "changed"'
}

test_a_modifier_without_a_component_is_told_so() {
    check_with 'tw_system(tw, "swim", TW_FIXED, "Fin, changed", swim)'
    expect_status 2
    expect_stderr 'at "changed": a component name must follow this modifier'
}

run_tests
