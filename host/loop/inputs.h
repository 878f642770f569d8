/* The inputs that wait for a step: the one part of a world that other threads may touch. */
#pragma once
#include "bus/messages.h"

enum { MAX_INPUTS = 1 << 20 };

struct inputs {
    pthread_mutex_t lock; /* guards all but `due` and `any_waiting` */
    struct messages waiting;
    layout_pool layouts;
    bool closed;  /* all inputs are dropped */
    bool playing; /* those from the thread `player` are dropped */
    pthread_t player;
    bool holding; /* those from any thread but `holder` go to `held` */
    pthread_t holder;
    struct messages held;
    _Atomic bool any_waiting; /* spares a step without inputs the lock */
    struct messages due;
};

void inputs_init(struct inputs *inputs);
void inputs_free(struct inputs *inputs);

/* Queues one value of a checked descriptor, `model->layout`. From any thread. */
tw_status inputs_queue(struct inputs *inputs, const struct message *model, const void *value);

/* Fills `due` with what is waiting, of which those for steps after `step` also go on waiting. False
 * without memory. */
bool inputs_take(struct inputs *inputs, uint64_t step);

void inputs_close(struct inputs *inputs, bool closed);
/* While set, drops the inputs that the calling thread queues. */
void inputs_play(struct inputs *inputs, bool playing);

/* Keeps other threads' inputs aside, where a restore does not replace them, until the release puts
 * them after those that wait. False if some were lost for lack of memory. */
void inputs_hold(struct inputs *inputs);
bool inputs_release(struct inputs *inputs);

/* The queue's own copy of a checked descriptor. Null without memory. */
const tw_type *inputs_layout(struct inputs *inputs, const tw_type *type);

/* Holds other threads off, and returns what is waiting, to be read or replaced until the unlock. */
struct messages *inputs_lock(struct inputs *inputs);
void inputs_unlock(struct inputs *inputs);
