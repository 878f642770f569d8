/* Stored callbacks, the stack of those that are running, and the failure that stops them. The main
 * thread has one `calls`; each job of a parallel system has its own. */
#pragma once
#include "base/author.h"
#include "base/error.h"
#include "base/log.h"

/* The test that each diagnostic aid makes while it is off. The benchmark builds a library without
 * these tests, to show what they cost. */
#ifdef WITHOUT_AIDS
#define AID_IS_ON(condition) false
#else
#define AID_IS_ON(condition) UNLIKELY(condition)
#endif

/* Every stored callback. The author has its owner and its name. */
struct callback {
    void (*function)(void); /* cast back to its real type for the call */
    void *data;
    tw_context *context; /* the owner's */
    struct author *author;
};

typedef bool callback_test(const struct callback *callback, const void *data);

/* What the running callback may not do. */
enum limit {
    NO_CHANGES = 1,          /* structural changes, names, posts and emits */
    NO_WRITES = 2,           /* component values and switches */
    NO_TRANSIENT_WRITES = 4, /* the same, for transient components */
    NO_SUBMIT = 8,           /* it is inside an iteration, a submission or an init */
    IN_JOB = 16,
    NO_LOCAL_CHANGES =
        32,             /* the first three are for entities that are not local; this is the rest */
    IN_SIMULATION = 64, /* it sees no local entity, except those that are still queued spawns */
    READ_ONLY = NO_CHANGES | NO_WRITES | NO_TRANSIENT_WRITES | NO_SUBMIT | NO_LOCAL_CHANGES
};

struct subscription;

/* One running callback. It lives on the C stack. */
struct frame {
    struct frame *outer;
    struct calls *outer_on_thread;
    struct author *author;
    uint64_t serial;        /* unique to this call */
    uint64_t changed_since; /* `changed` terms match columns written after this time */
    uint32_t limits;
    uint32_t is_system;     /* 1 in a system's own callbacks, and 0 in those that it sets off */
    const char *limited_as; /* for messages: "a render system", "a debug hook" */
    /* Only of a handler or an observer. Those that hear of the same thing share `delivery`. */
    const struct subscription *subscription;
    uint64_t delivery;
};

struct calls {
    struct frame *frame; /* never null */
    struct frame root;
    uint64_t serial; /* rises whenever a callback starts or ends */
    struct logger *logger;
    /* If set, is called while `frame` is still the one that is about to be left or covered.
     * `entering` is the frame that will cover it, or null. */
    void (*before_switch)(void *data, const struct frame *entering);
    void *switch_data;
    const char *place;    /* if set, as during an init, it starts the failure: "world.ini:7" */
    struct error failure; /* the first; it stops the run */
};

/* Those of the innermost callback on this thread, or null outside any: for the crash report. */
extern _Thread_local struct calls *calls_on_thread __attribute__((tls_model("initial-exec")));

void calls_init(struct calls *calls, struct logger *logger, struct author *root);

/* A number for a delivery that is about to start, unlike that of any in which a call was made. */
static inline uint64_t calls_new_delivery(const struct calls *calls)
{
    return calls->serial + 1;
}

/* A nested callback keeps the limits of its caller. */
static inline void calls_enter_subscriber(struct calls *calls, struct frame *frame,
                                          struct author *author, uint32_t limits,
                                          const struct subscription *subscription,
                                          uint64_t delivery)
{
    *frame = (struct frame){
        .outer = calls->frame,
        .outer_on_thread = calls_on_thread,
        .author = author,
        .serial = ++calls->serial,
        .limits = limits | calls->frame->limits,
        .limited_as = calls->frame->limited_as,
        .subscription = subscription,
        .delivery = delivery,
    };
    if (AID_IS_ON(calls->before_switch))
        calls->before_switch(calls->switch_data, frame);
    calls->frame = frame;
    calls_on_thread = calls;
}

static inline void calls_enter(struct calls *calls, struct frame *frame, struct author *author,
                               uint32_t limits)
{
    calls_enter_subscriber(calls, frame, author, limits, NULL, 0);
}

/* For a function that the running callback has passed to a call, and that may only read. */
static inline void calls_enter_visitor(struct calls *calls, struct frame *frame)
{
    calls_enter(calls, frame, calls->frame->author, READ_ONLY);
    frame->limited_as = "a visitor";
}

static inline void calls_leave(struct calls *calls)
{
    INVARIANT(calls->frame != &calls->root);
    if (AID_IS_ON(calls->before_switch))
        calls->before_switch(calls->switch_data, NULL);
    calls_on_thread = calls->frame->outer_on_thread;
    calls->frame = calls->frame->outer;
    calls->serial++;
}

/* Whether the call with that serial has not yet returned. */
bool calls_running(const struct calls *calls, uint64_t serial);

/* Each refusal costs system calls, and a callback may go on queueing millions of times. */
static inline bool calls_out_of_memory(const struct calls *calls)
{
    return calls->failure.status == TW_NO_MEMORY;
}

static inline bool calls_failed(const struct calls *calls)
{
    return calls->failure.status != TW_OK;
}

/* Fails the run and logs why, unless it has failed already. Returns `status`. */
tw_status calls_fail(struct calls *calls, tw_status status, const char *format, ...)
    TW_PRINTF(3, 4);

/* The same, after the running plugin and callback and the name of the SDK `call`:
 *     plugin "fish", system "fish.eat": tw_write: ... */
tw_status calls_blame(struct calls *calls, tw_status status, const char *call, const char *format,
                      ...) TW_PRINTF(4, 5) __attribute__((cold));
#define calls_misuse(calls, call, ...) calls_blame(calls, TW_MISUSE, call, __VA_ARGS__)
#define calls_no_memory(calls, call) calls_blame(calls, TW_NO_MEMORY, call, "out of memory")

void calls_refuse(struct calls *calls, const char *call) __attribute__((cold));

/* True if none of `limits` binds the running callback; otherwise reports the misuse. */
static inline bool calls_allow(struct calls *calls, uint32_t limits, const char *call)
{
    if (LIKELY(!(calls->frame->limits & limits)))
        return true;
    calls_refuse(calls, call);
    return false;
}

static inline bool calls_see_locals(const struct calls *calls)
{
    return !(calls->frame->limits & IN_SIMULATION);
}

/* Puts `plugin "fish", system "fish.eat": ` before the message. */
void error_blame(struct error *error, const struct author *author);
