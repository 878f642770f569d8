# shellcheck shell=bash
# A reload must not move the random streams of handlers and observers that have no names.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"
. "$TEST_SOURCE_DIR/tests/reload/probe.sh"

# dice BUILD OUTPUT: two handlers and two observers, which each print a draw in every step.
dice() {
    OUTPUT=$2 plugin '
#include <stdio.h>
TW_SIGNAL(Roll, "roll");
TW_TAG(Die);
static void draw(tw_context *tw, const char *who)
{
    tw_random own = tw_random_for(tw, tw_global(tw)), keyed = tw_random_keyed(tw, 7);
    printf("%d %s %d %llu %llu\n", BUILD, who, (int)tw_step_number(tw),
           (unsigned long long)tw_random_bits(&own), (unsigned long long)tw_random_bits(&keyed));
}
static void on_roll(tw_context *tw, const tw_events *events) { draw(tw, events->data); }
static void on_die(tw_context *tw, const tw_batch *batch) { draw(tw, batch->data); }
STEP { tw_post(tw, Roll, NULL); tw_spawn_with(tw, tw_default(Die)); }' '
    static char *names[] = {"first", "second", "third", "fourth"};
    tw_event(tw, Roll);
    tw_component(tw, Die);
    tw_system(tw, "roll", TW_FIXED, NULL, each_step);
    for (int i = 0; i < 2; i++) {
        tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = "roll", .handler = on_roll,
                                           .data = names[i]));
        tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Die",
                                         .handler = on_die, .data = names[2 + i]));
    }' "-DBUILD=$1"
}

test_a_new_build_draws_what_the_old_one_would_have() {
    dice 1 probe.so
    dice 2 next.so
    printf '[world]\nreload = yes\n[plugin.probe]\n' >world.ini
    program '#include <tickwell/run.h>' '
    tw_world *world;
    if (tw_world_open(TW_DESC(tw_open_desc, .path = "world.ini"), &world) || tw_world_start(world))
        return 1;
    tw_world_step(world);
    if (getenv("RELOAD") && (rename("next.so", "probe.so") || tw_world_reload(world, "probe")))
        return 1;
    tw_world_step(world);
    tw_world_free(world);'
    ./program >plain
    RELOAD=1 ./program >reloaded

    expect_equal "$(cut -d' ' -f1 reloaded | tr -d '\n')" 11112222
    expect_equal "$(cut -d' ' -f2- reloaded)" "$(cut -d' ' -f2- plain)"
    expect_equal "$(cut -d' ' -f4,5 reloaded | tr ' ' '\n' | sort -u | wc -l)" 16
}

run_tests
