/* The world that every lifecycle test begins with: its types are registered, it is not started. */
#ifndef TESTS_LIFECYCLE_FIXTURE_H
#define TESTS_LIFECYCLE_FIXTURE_H

#include "support/allocator.h"
#include "support/support.h"

#include <tickwell/embed.h>

typedef struct {
    int32_t n;
} Value;
typedef struct {
    float x, y;
} Position;
typedef struct {
    float kg;
} Mass;
typedef struct {
    int32_t lux;
} Light; /* enableable */
typedef struct {
    int32_t number;
} Slot; /* cleanup */
typedef struct {
    int32_t ticket;
} Owned; /* its release hook traces "release:TICKET" */
typedef struct {
    int32_t code;
} Item; /* buffer */
typedef struct {
    int32_t wind;
} Weather; /* singleton */

static const Mass one_kilo = {1};
static const Item blank_item = {-1};
static const Weather breeze = {3};

TW_TYPE(Value, n);
TW_TYPE(Position, x, y);
TW_TYPE_DEFAULTS(Mass, one_kilo, kg);
TW_TYPE(Light, lux);
TW_TYPE(Slot, number);
TW_TYPE(Owned, ticket);
TW_TYPE_DEFAULTS(Item, blank_item, code);
TW_TYPE_DEFAULTS(Weather, breeze, wind);
TW_TAG(Enemy);
TW_TAG(Ghost);
TW_TAG(Confused);
TW_TAG(Hidden);
TW_TAG(Lease); /* cleanup */
TW_TAG(Fed);   /* a partition with the next two */
TW_TAG(Hungry);
TW_TAG(Starving);

extern tw_world *world;
extern tw_context *host;

/* The last batch that `record` got. Its arrays are gone. */
extern tw_batch last_batch;

/* A case whose tests get the world, and fail if they leak or end in an unexpected failure. */
TCase *world_case(const char *name);

/* Replaces the world with a new one. `desc` may be null. */
void reopen_world(tw_world_desc *desc);

void start(void);
void submit(void);
void step(void);

/* Adds a linked-in plugin without state. */
void add_plugin(const char *name, tw_status (*init)(tw_context *tw));

/* All that the world has logged. */
const char *logged(void);

/* Asserts that the run has failed, and that its error has each of the texts. */
#define expect_failure(...) expect_failure_with((const char *const[]){__VA_ARGS__, NULL})
void expect_failure_with(const char *const *parts);

/* The trace is words joined by spaces; comparing it empties it. */
void trace(const char *format, ...) TW_PRINTF(1, 2);
const char *take_trace(void);
#define expect_trace(text) ck_assert_str_eq(take_trace(), text)

/* Traces each row as the batch's data, a label, with ":N" after it if the row has a Value. */
void record(tw_context *tw, const tw_batch *batch);
void record_exit(tw_context *tw, const tw_batch *batch);
void record_enter(tw_context *tw, const tw_batch *batch);

/* Subscribes `record`: to one event, or to all three under their own names. */
tw_subscription watch(tw_lifecycle event, const char *scope, const char *label);
tw_subscription watch_with(tw_lifecycle event, const char *scope, const char *label,
                           int32_t priority, uint32_t flags);
void watch_all(const char *scope);

/* Queues an entity with a Value. */
tw_entity spawn_value(int32_t n);

size_t count_of(const char *terms);

TCase *reflection_cases(void);
TCase *misuse_cases(void);
TCase *submission_cases(void);
TCase *queued_cases(void);
TCase *queries_cases(void);
TCase *changed_cases(void);
TCase *components_cases(void);
TCase *cleanup_cases(void);
TCase *hierarchy_cases(void);
TCase *names_cases(void);
TCase *observers_cases(void);
TCase *monitors_cases(void);
TCase *hooks_cases(void);
TCase *hooks_ndebug_cases(void);
TCase *hooks_forced_cases(void);
TCase *memory_cases(void);
TCase *order_cases(void);
TCase *shortcuts_cases(void);
TCase *storage_cases(void);

#endif
