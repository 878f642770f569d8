/* A match, as every peer plays it: inputs go into the timeline, the timeline into the world, and a
 * wrong prediction is put right by a rewind. Listener and joiner add their halves of the protocol.
 */
#pragma once
#include "audit.h"
#include "settings.h"

/* Spaces a link's packets of inputs, to keep within a budget of bytes. */
struct pacer {
    double credit;
    double sent_at;
    uint64_t progress; /* of the last packet */
};

struct match;

/* One half of the protocol. Its state is `size` bytes that start with the match. */
struct role {
    size_t size;
    void (*open)(struct match *match);
    void (*take)(struct match *match, struct arrival *arrival);
    /* Once the tick's packets are in. Returns the step that it will not let begin. */
    uint64_t (*decide)(struct match *match);
    /* Once the tick's steps have run. */
    void (*send)(struct match *match);
    void (*close)(struct match *match); /* may be null */
};

extern const struct role listener_role, joiner_role;

struct match {
    tw_context *tw;
    const struct role *role;
    struct settings settings;
    const struct players *players; /* the world's */
    const struct record *local;    /* what the game last sent */
    struct transport *transport;
    struct packet out;
    struct timeline timeline;
    struct audit audit;
    int player;         /* the local one, or TW_NO_PLAYER */
    bool has_world;     /* it is the listener's, so the timeline has started */
    bool has_seat;      /* the local player's inputs are this peer's to give */
    uint64_t rewind_to; /* what this tick has asked for, or UINT64_MAX */
    uint64_t now;       /* the step at which the tick began */
    uint64_t steps;     /* taken by the last tick */
    double time;        /* at which the tick began, in seconds */
    double elapsed;     /* since the one before */
    double earned;      /* the seconds for which this tick may send */
    double gain;        /* of the steps on real time, lately */
    double began_at;    /* the first step; zero before */
    double reported_at;
    uint64_t bytes_before; /* sent before it */
    bool is_held;
    bool is_waiting;
    tw_net_figures figures;
};

/* Null after failing the run. */
struct match *match_open(tw_context *tw, const struct settings *settings,
                         const struct input_type *type, const struct players *players,
                         const struct record *local);
/* Null is ignored. */
void match_close(struct match *match);

/* Not in a resimulation. */
void match_begin_tick(struct match *match);
void match_begin_step(struct match *match);
void match_end_tick(struct match *match);

/* For the roles. */

/* Once the world is the one that the match goes on from. */
void match_start_timeline(struct match *match);
/* Sends `out`. */
void match_send(struct match *match, int link, bool reliable);
/* Whether to send inputs in this tick; any news changes `progress`. Call it once a tick. */
bool match_may_send_inputs(const struct match *match, struct pacer *pacer, uint64_t progress);
void match_send_inputs(struct match *match, struct pacer *pacer, int link);
/* Saves the recording, and fails the run. `done` steps gave the first checksums that differ. */
void match_end_in_desync(struct match *match, uint64_t done, int player, const char *names);
/* Ends it with success, at `stop_at`. */
void match_finish(struct match *match);
