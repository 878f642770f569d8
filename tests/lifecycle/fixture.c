#include "lifecycle/fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tw_world *world;
tw_context *host;
tw_batch last_batch;

static char log_text[16384];
static char trace_text[4096];
static bool failure_expected;

static void keep_line(void *data TW_UNUSED, tw_log_level level, const char *source,
                      const char *message)
{
    const size_t used = strlen(log_text);
    const char *kind = level == TW_ERROR ? "error" : level == TW_WARNING ? "warning" : "info";

    snprintf(log_text + used, sizeof log_text - used, "%s: %s: %s\n", kind, source ? source : "",
             message);
}

const char *logged(void)
{
    return log_text;
}

void trace(const char *format, ...)
{
    size_t used = strlen(trace_text);
    va_list arguments;

    if (used > 0 && used + 1 < sizeof trace_text)
        trace_text[used++] = ' ';
    va_start(arguments, format);
    vsnprintf(trace_text + used, sizeof trace_text - used, format, arguments);
    va_end(arguments);
}

const char *take_trace(void)
{
    static char taken[sizeof trace_text];

    memcpy(taken, trace_text, sizeof taken);
    trace_text[0] = '\0';
    return taken;
}

static void release_owned(tw_context *tw TW_UNUSED, void *value)
{
    trace("release:%d", ((const Owned *)value)->ticket);
}

static void register_types(void)
{
    tw_component(host, Value);
    tw_component(host, Position);
    tw_component(host, Mass);
    tw_component(host, Enemy);
    tw_component(host, Ghost);
    tw_component(host, Confused);
    tw_component(host, Hidden);
    tw_component_with(host, Light, TW_ENABLEABLE);
    tw_component_with(host, Slot, TW_CLEANUP);
    tw_component_with(host, Lease, TW_CLEANUP);
    tw_component_with(host, Item, TW_BUFFER);
    tw_component_with(host, Weather, TW_SINGLETON);
    tw_register_component(
        host, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Owned), .release = release_owned));
    tw_partition(host, "Fed, Hungry, Starving");
}

static void open_world(tw_world_desc *desc)
{
    tw_world_desc plain = {.size = sizeof plain};

    if (!desc)
        desc = &plain;
    desc->log = keep_line;
    log_text[0] = trace_text[0] = '\0';
    failure_expected = false;
    world = tw_world_new(desc);
    ck_assert_ptr_nonnull(world);
    host = tw_world_context(world);
    register_types();
}

static void close_world(void)
{
    ck_assert_msg(tw_world_shutdown(world) == TW_OK || failure_expected, "%.1000s", log_text);
    tw_world_free(world);
    ck_assert_uint_eq(allocator_bytes(), 0);
}

void reopen_world(tw_world_desc *desc)
{
    close_world();
    open_world(desc);
}

static void set_up(void)
{
    allocator_install(SIZE_MAX);
    open_world(NULL);
}

TCase *world_case(const char *name)
{
    TCase *cases = tcase_create(name);

    tcase_add_checked_fixture(cases, set_up, close_world);
    return cases;
}

/* Check writes to a file for each assertion that holds, which is too slow for long loops. */
static void require_ok(tw_status status)
{
    if (status != TW_OK)
        ck_abort_msg("status %d: %s", status, tw_error(host));
}

void start(void)
{
    require_ok(tw_world_start(world));
}

void submit(void)
{
    require_ok(tw_submit(host));
}

void step(void)
{
    require_ok(tw_world_step(world));
}

void add_plugin(const char *name, tw_status (*init)(tw_context *tw))
{
    require_ok(tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                                  .name = name, .version = "1", .init = init)));
}

void expect_failure_with(const char *const *parts)
{
    failure_expected = true;
    for (; *parts; parts++)
        assert_contains(tw_error(host), *parts);
    ck_assert_int_ne(tw_world_step(world), TW_OK);
}

static void record_as(const tw_batch *batch, const char *label)
{
    const Value *value = tw_batch_has(batch, Value) ? tw_read(batch, Value) : NULL;

    for (size_t row = 0; row < batch->count; row++) {
        if (value)
            trace("%s:%d", label, value[row].n);
        else
            trace("%s", label);
    }
    last_batch = *batch;
}

void record(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    record_as(batch, batch->data);
}

void record_exit(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    record_as(batch, "exit");
}

void record_enter(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    record_as(batch, "enter");
}

tw_subscription watch_with(tw_lifecycle event, const char *scope, const char *label,
                           int32_t priority, uint32_t flags)
{
    return tw_register_observer(host, TW_DESC(tw_observer_desc, .event = event, .scope = scope,
                                              .handler = record, .data = (void *)label,
                                              .priority = priority, .flags = flags));
}

tw_subscription watch(tw_lifecycle event, const char *scope, const char *label)
{
    return watch_with(event, scope, label, 0, 0);
}

void watch_all(const char *scope)
{
    watch(TW_ADDED, scope, "added");
    watch(TW_MOVED, scope, "moved");
    watch(TW_REMOVED, scope, "removed");
}

tw_entity spawn_value(int32_t n)
{
    return tw_spawn_with(host, tw_value(Value, &(Value){n}));
}

size_t count_of(const char *terms)
{
    return tw_find_all(host, terms, NULL, 0);
}
