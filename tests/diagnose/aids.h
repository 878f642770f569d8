/* What the tests of the aids share: a world whose systems the test registers, as "host.NAME". */
#ifndef TESTS_DIAGNOSE_AIDS_H
#define TESTS_DIAGNOSE_AIDS_H

#include "support/support.h"

#include <tickwell/testing.h>

typedef struct Body {
    struct {
        float x, y;
    } pos;
    int mass;
    char label[8];
    int unlisted;
} Body;
typedef struct Link {
    tw_entity to[2];
} Link;
typedef struct Stop {
    int place;
    tw_entity guide;
} Stop;
typedef struct Harm {
    int amount;
} Harm;

TW_TYPE(Body, pos.x, pos.y, mass, label);
TW_TYPE(Link, to);
TW_TYPE(Stop, place, guide); /* a buffer */
TW_TYPE(Harm, amount);       /* an event */
TW_TAG(Marked);
TW_TAG(Awake);  /* enableable */
TW_TAG(Socket); /* a cleanup component */

extern tw_test *test;
extern tw_context *host;
extern tw_entity subject; /* has a Body, Stops and Awake, from start_world on */

/* A fresh world that has not started, and a case whose tests each get one. */
void open_world(void);
TCase *world_case(const char *name);
void start_world(uint32_t diagnostics);

/* Registers a `fixed` system without a query. */
void add_system(const char *name, tw_batch_fn *run);
size_t count_in_log(const char *text);

/* Systems without a query that several tests use. */
void gain_mass(tw_context *tw, const tw_batch *batch);
void destroy_subject(tw_context *tw, const tw_batch *batch);

TCase *together_case(void);
TCase *journal_case(void);
TCase *trace_case(void);
TCase *races_case(void);
TCase *callbacks_case(void);
TCase *leaks_case(void);
TCase *listings_case(void);

#endif
