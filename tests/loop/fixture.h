/* A world for one test, with its log and a trace of what its callbacks did. */
#ifndef TESTS_LOOP_FIXTURE_H
#define TESTS_LOOP_FIXTURE_H

#include "support/log.h"
#include "support/support.h"

#include <tickwell/embed.h>

typedef struct {
    int32_t n;
} Value;

TW_TYPE(Value, n);
TW_TAG(Marked);

/* Made anew for each test, at 64 steps a second, with Value and Marked registered. */
extern tw_world *world;
extern tw_context *host;
extern char trace[8192];

/* Replaces the world; the log sink and the rate are filled in. */
void make_world(tw_world_desc *desc);
TCase *add_case(Suite *suite, const char *name);

/* Appends a word and a space to the trace. */
void note(const char *format, ...) TW_PRINTF(1, 2);

/* A system that notes its name, or `data` if it has that; `desc` may be null. */
void add_noting_system(tw_context *tw, const char *name, tw_phase phase, tw_system_desc *desc);

/* A handler that notes `word`; `desc` may be null. */
tw_subscription add_noting_handler(const char *event, const char *word, tw_subscriber_desc *desc);

void add_plugin(const char *name, tw_status (*init)(tw_context *tw), const char *needs);
tw_entity spawn_value(int32_t n);

#define assert_ok(call) ck_assert_msg((call) == TW_OK, "%s failed: %s", #call, logged)
/* Starts the world, and forgets what that traced. */
#define start()                           \
    do {                                  \
        assert_ok(tw_world_start(world)); \
        trace[0] = '\0';                  \
    } while (0)
#define step() assert_ok(tw_world_step(world))
/* Checks what was traced since the last check. */
#define assert_trace(expected)             \
    do {                                   \
        ck_assert_str_eq(trace, expected); \
        trace[0] = '\0';                   \
    } while (0)

void add_tick_cases(Suite *suite);
void add_system_cases(Suite *suite);
void add_event_cases(Suite *suite);
void add_input_cases(Suite *suite);

#endif
