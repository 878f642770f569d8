/* For a plugin's unit tests: a world that keeps its log and its events, and that fails the test
 * when a call fails. It is all inline, on the public API, and suits any test framework.
 *
 * A failure goes to TW_TEST_FAIL(message), which must not return. Unless it is defined first, that
 * is ck_abort_msg if <check.h> came before this header, and otherwise it prints and aborts. */
#ifndef TICKWELL_TESTING_H
#define TICKWELL_TESTING_H

#include "run.h"
#include "sound.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef TW_TEST_FAIL
#ifdef ck_abort_msg
/* Fails the test, and does not return. */
#define TW_TEST_FAIL(message) ck_abort_msg("%.1500s", message)
#else
#define TW_TEST_FAIL(message) (fprintf(stderr, "%s\n", message), abort())
#endif
#endif

typedef struct tw_test_kept_event_ {
    const tw_type *type;
    tw_entity target;
    void *payload;
} tw_test_kept_event_;

/* A world under test. Its fields may change, so use it only through the functions below. */
typedef struct tw_test {
    tw_world *world;
    char *log;
    size_t log_length;
    tw_test_kept_event_ *events;
    size_t event_count;
    size_t event_capacity;
    size_t sounds_forgotten;
} tw_test;

static inline void *tw_test_allocated_(void *block)
{
    if (!block) {
        fputs("tickwell/testing.h: out of memory\n", stderr);
        abort();
    }
    return block;
}

static inline void tw_test_keep_line_(void *data, tw_log_level level, const char *source,
                                      const char *message)
{
    tw_test *test = TW_CAST(tw_test *, data);
    const char *label = level == TW_ERROR ? "error: " : level == TW_WARNING ? "warning: " : "";
    const char *name = source ? source : "host";
    const size_t room = strlen(name) + strlen(label) + strlen(message) + sizeof ": \n";

    test->log = TW_CAST(char *, tw_test_allocated_(realloc(test->log, test->log_length + room)));
    snprintf(test->log + test->log_length, room, "%s: %s%s\n", name, label, message);
    test->log_length += room - 1;
}

static inline void tw_test_keep_event_(tw_context *tw TW_UNUSED, const tw_events *events)
{
    tw_test *test = TW_CAST(tw_test *, events->data);
    const size_t bytes = events->type->bytes;
    const size_t alignment = events->type->alignment;
    tw_test_kept_event_ kept = {events->type, events->targets ? *events->targets : tw_null(),
                                TW_NULL};

    if (!strncmp(events->type->name, "frame.", sizeof "frame." - 1))
        return;
    if (test->event_count == test->event_capacity) {
        test->event_capacity = test->event_capacity * 2 + 16;
        test->events =
            TW_CAST(tw_test_kept_event_ *,
                    tw_test_allocated_(realloc(test->events, test->event_capacity * sizeof kept)));
    }
    if (events->payloads)
        kept.payload =
            memcpy(tw_test_allocated_(aligned_alloc(alignment, bytes)), events->payloads, bytes);
    test->events[test->event_count++] = kept;
}

/* The world, for calls whose failure the test expects, and the program's context in it. */
static inline tw_world *tw_test_world(const tw_test *test)
{
    return test->world;
}

/* The program's context in that world. */
static inline tw_context *tw_test_context(const tw_test *test)
{
    return tw_world_context(test->world);
}

/* All that has been logged, as lines of "plugin: message". It lasts until the next line. */
static inline const char *tw_test_log(const tw_test *test)
{
    return test->log ? test->log : "";
}

/* Fails the test, with the world's reason, unless `status` is TW_OK. */
static inline void tw_test_require(const tw_test *test, tw_status status)
{
    if (status != TW_OK)
        TW_TEST_FAIL(test->world ? tw_error(tw_test_context(test)) : tw_test_log(test));
}

/* Adds a plugin before the start, by its path or its name, as tw_world_load_plugin does. */
static inline void tw_test_load(tw_test *test, const char *plugin)
{
    tw_test_require(test, tw_world_load_plugin(test->world, plugin));
}

/* Makes the world that a world.ini describes, or an empty one if `path` is null. The recording mock
 * stands in for a renderer that the file names. */
static inline tw_test *tw_test_open(const char *path)
{
    tw_test *test = TW_CAST(tw_test *, tw_test_allocated_(calloc(1, sizeof(tw_test))));
    tw_world_desc options;
    tw_open_desc file;

    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    options.log_level = TW_DEBUG;
    options.log = tw_test_keep_line_;
    options.log_data = test;
    memset(&file, 0, sizeof file);
    file.size = sizeof file;
    file.flags = TW_MOCK_RENDERER;
    file.path = path;
    file.world = &options;
    if (path)
        tw_world_open(&file, &test->world);
    else
        test->world = tw_world_new(&options);
    tw_test_require(test, test->world ? TW_OK : TW_FAILED);
    return test;
}

/* Makes a world of 60 steps a second that has one plugin. */
static inline tw_test *tw_test_new(const char *plugin)
{
    tw_test *test = tw_test_open(TW_NULL);

    tw_test_load(test, plugin);
    return test;
}

/* Gives a plugin a setting before the start, written as in world.ini. */
static inline void tw_test_set(tw_test *test, const char *plugin, const char *key,
                               const char *value)
{
    tw_test_require(test, tw_world_set(test->world, plugin, key, value));
}

/* Starts the world and returns the context with which to spawn, post and look at values. */
static inline tw_context *tw_test_start(tw_test *test)
{
    tw_subscriber_desc listener;

    memset(&listener, 0, sizeof listener);
    listener.size = sizeof listener;
    listener.event = "*";
    listener.handler = tw_test_keep_event_;
    listener.data = test;
    listener.priority = INT32_MIN;
    tw_register_subscriber(tw_test_context(test), &listener);
    tw_test_require(test, tw_world_start(test->world));
    return tw_test_context(test);
}

/* Runs `ticks` ticks of one fixed step each. What the test has queued is submitted first. */
static inline void tw_test_step(tw_test *test, size_t ticks)
{
    for (size_t i = 0; i < ticks; i++)
        tw_test_require(test, tw_world_step(test->world));
}

/* How many events of a type have been delivered since the start or tw_test_forget. */
static inline size_t tw_test_event_count_type(const tw_test *test, const tw_type *type)
{
    size_t count = 0;

    if (!tw_event_by_name(tw_test_context(test), type->name))
        TW_TEST_FAIL("the test asks about an event that no plugin has registered");
    for (size_t i = 0; i < test->event_count; i++)
        count += !strcmp(test->events[i].type->name, type->name);
    return count;
}
/* The same, by the event's type. */
#define tw_test_event_count(test, T) tw_test_event_count_type(test, TW_TYPE_OF(T))

static inline const tw_test_kept_event_ *tw_test_find_event_(const tw_test *test,
                                                             const tw_type *type, size_t index)
{
    for (size_t i = 0; i < test->event_count; i++) {
        const tw_test_kept_event_ *kept = &test->events[i];

        if (strcmp(kept->type->name, type->name) != 0 || index-- > 0)
            continue;
        if (kept->type->bytes != type->bytes)
            TW_TEST_FAIL("the test and the plugin disagree on the size of an event");
        return kept;
    }
    TW_TEST_FAIL("the test asks for an event beyond those that were delivered");
    abort();
}

/* The payload and the target of one of them, counted from 0; the test fails if there is none. The
 * payload lasts until tw_test_forget. */
#define tw_test_event(test, T, index) \
    TW_CAST(const tw_c_##T *, tw_test_find_event_(test, TW_TYPE_OF(T), index)->payload)
#define tw_test_event_target(test, T, index) \
    (tw_test_find_event_(test, TW_TYPE_OF(T), index)->target)

/* How often the recording mock has been given an effect or music of that name, since the start or
 * tw_test_forget. */
static inline size_t tw_test_sound_count(const tw_test *test, const char *name)
{
    size_t count = 0;

    for (size_t i = test->sounds_forgotten; tw_mock_sound(tw_test_context(test), i); i++) {
        const char *played = tw_mock_sound(tw_test_context(test), i)->name;

        count += played && !strcmp(played, name);
    }
    return count;
}

/* Forgets the events, the sounds and the log so far. */
static inline void tw_test_forget(tw_test *test)
{
    while (test->world && tw_mock_sound(tw_test_context(test), test->sounds_forgotten))
        test->sounds_forgotten++;
    for (size_t i = 0; i < test->event_count; i++)
        free(test->events[i].payload);
    free(test->log);
    test->event_count = 0;
    test->log = TW_NULL;
    test->log_length = 0;
}

/* Frees it all, whatever has become of the world: the end of a test that expects a failure. */
static inline void tw_test_discard(tw_test *test)
{
    tw_world_free(test->world);
    test->world = TW_NULL;
    tw_test_forget(test);
    free(test->events);
    free(test);
}

/* The same, but first shuts the world down, and fails the test if that or the run has failed. */
static inline void tw_test_free(tw_test *test)
{
    tw_test_require(test, tw_world_shutdown(test->world));
    tw_test_discard(test);
}

#endif
