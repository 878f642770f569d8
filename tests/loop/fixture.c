#include "fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

tw_world *world;
tw_context *host;
char trace[8192];

static void free_world(void)
{
    tw_world_free(world);
    world = NULL;
}

void make_world(tw_world_desc *desc)
{
    free_world();
    logged[0] = '\0';
    trace[0] = '\0';
    desc->log = keep_in_logged;
    desc->fixed_rate = 64;
    world = tw_world_new(desc);
    ck_assert_ptr_nonnull(world);
    host = tw_world_context(world);
    tw_component(host, Value);
    tw_component(host, Marked);
}

static void make_plain_world(void)
{
    make_world(TW_DESC(tw_world_desc, .seed = 1));
}

TCase *add_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);

    tcase_add_checked_fixture(tests, make_plain_world, free_world);
    suite_add_tcase(suite, tests);
    return tests;
}

void note(const char *format, ...)
{
    char word[256];
    const size_t length = strlen(trace);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    snprintf(trace + length, sizeof trace - length, "%s ", word);
}

static void note_batch(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    note("%s", (const char *)batch->data);
}

void add_noting_system(tw_context *tw, const char *name, tw_phase phase, tw_system_desc *desc)
{
    tw_system_desc system = desc ? *desc : *TW_DESC(tw_system_desc, .every = 1);

    system.name = name;
    system.phase = phase;
    system.run = note_batch;
    system.data = system.data ? system.data : (void *)name;
    assert_ok(tw_register_system(tw, &system));
}

static void note_events(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note("%s", (const char *)events->data);
}

tw_subscription add_noting_handler(const char *event, const char *word, tw_subscriber_desc *desc)
{
    tw_subscriber_desc handler = desc ? *desc : *TW_DESC(tw_subscriber_desc, .priority = 0);

    handler.event = event;
    handler.handler = note_events;
    handler.data = (void *)word;
    return tw_register_subscriber(host, &handler);
}

void add_plugin(const char *name, tw_status (*init)(tw_context *tw), const char *needs)
{
    assert_ok(tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                                 .name = name, .version = "1", .init = init,
                                                 .needs = needs)));
}

tw_entity spawn_value(int32_t n)
{
    const Value value = {n};

    return tw_spawn_with(host, tw_value(Value, &value));
}
