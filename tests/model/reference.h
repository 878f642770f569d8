/* The rules of the entity lifecycle, written the plain and slow way. It never calls the library.
 * Entities and watchers are numbered in order of creation and never reused; entity 0 is global. */
#ifndef TESTS_MODEL_REFERENCE_H
#define TESTS_MODEL_REFERENCE_H

#include <tickwell.h>

typedef enum {
    SMALL,
    LARGE,
    MARK,
    LIGHT,
    SWITCH,
    SLOT,
    LEASE,
    OWNED,
    KEPT,
    ITEMS,
    FED,
    HUNGRY,
    STARVING,
    WEATHER,
    GHOST,
    DESTROYED,
    COMPONENTS
} component;

/* A set of components has a bit for each. */
#define BIT(member) (1U << (member))
enum {
    WITH_VALUE =
        BIT(SMALL) | BIT(LARGE) | BIT(LIGHT) | BIT(SLOT) | BIT(OWNED) | BIT(KEPT) | BIT(WEATHER),
    ENABLEABLE = BIT(LIGHT) | BIT(SWITCH),
    CLEANUP = BIT(SLOT) | BIT(LEASE) | BIT(KEPT),
    RELEASED = BIT(OWNED) | BIT(KEPT),
    PARTITION = BIT(FED) | BIT(HUNGRY) | BIT(STARVING),
    MAY_BE_SPARSE = (BIT(DESTROYED) - 1) & ~(CLEANUP | PARTITION | BIT(WEATHER) | BIT(GHOST))
};

enum {
    GLOBAL = 0,
    NOBODY = -1,
    LARGE_DEFAULT = -5, /* every other default is zero */
    MAX_ENTITIES = 200,
    MAX_ITEMS = 6,
    MAX_TERMS = 4,
    MAX_WATCHERS = 16,
    MAX_MONITORS = 3,
    MAX_COMMANDS = 16384,
    MAX_POSTS = 256,
    MAX_SCENES = 4
};

/* What an entity has. */
typedef struct {
    uint32_t has;
    uint32_t off;
    int32_t values[COMPONENTS];
    int32_t items[MAX_ITEMS];
    size_t item_count;
} contents;

typedef struct {
    tw_entity handle;
    bool exists;
    bool submitted;
    uint32_t doom; /* a bit for each cause for which its destruction is queued */
    contents now;
    int parent;
    int name;
    int last_parent, last_name; /* if the running submission has destroyed it; else NOBODY */
    int32_t shown;              /* the value that the `changed` system last got for it */
    int scene;
    unsigned adopted_at;
    unsigned named_at;
} entity;

typedef struct {
    uint32_t required, excluded, optional, alternatives;
    bool exact;
    component named[MAX_TERMS];
    int named_count;
    char text[96];
} scope;

/* What is to be reported of one entity. */
typedef struct {
    bool due;
    bool was_there, is_there;
    uint32_t before, after;
    uint32_t causes; /* more than one bit if several destroys reached it in one pass */
    contents shown;
} transition;

typedef struct {
    transition exits[MAX_ENTITIES];
    transition enters[MAX_ENTITIES];
} backlog;

/* An observer or a monitor. */
typedef struct {
    tw_subscription subscription;
    bool active;
    int monitor; /* its backlog, or NOBODY for an observer */
    tw_lifecycle event;
    int32_t priority;
    scope scope;
    bool catching_up; /* what is due are the matches from before it subscribed */
    int due_count;
    transition reports[MAX_ENTITIES];
} watcher;

typedef struct {
    enum { ADD, REMOVE, ADOPT } kind;
    int entity;
    int operand;   /* a component, or the parent */
    int32_t value; /* zero if none was given */
} command;

typedef struct {
    int target;
    int32_t value;
} post;

/* All that a snapshot holds. */
typedef struct {
    entity entities[MAX_ENTITIES];
    int entity_count;
    unsigned clock;
    bool has_work;
    backlog backlogs[MAX_MONITORS];
    post posts[MAX_POSTS];
    int post_count;
    tw_scene scenes[MAX_SCENES]; /* null once unloaded */
    int scene_count;
    int command_count;
    command commands[MAX_COMMANDS];
} reference_state;

typedef struct {
    reference_state state;
    watcher watchers[MAX_WATCHERS];
    int watcher_count;
    int monitor_count;
    uint32_t sparse;      /* the components that are in no archetype */
    uint64_t hook_digest; /* the sum of hook_call over what debug hooks should have seen */
    long defaults_made;   /* of components with a release hook */
} reference;

extern reference model;

void reference_reset(tw_entity global);
int reference_find(tw_entity handle);
bool reference_alive(int who);
int32_t reference_default(component what);
uint64_t hook_call(tw_entity handle, component what, tw_lifecycle event, int32_t value);

/* Whether a query sees the entity now. */
bool reference_sees(const scope *query, int who);

/* Queued changes. A spawn starts empty, and gets its parts from reference_give. */
int reference_spawn(tw_entity handle);
void reference_give(int who, component what, int32_t value);
bool reference_destroy(int who, tw_cause cause);
void reference_queue(command change);
/* Where the value is that the entity will have after the submission, or null. */
int32_t *reference_edit_queued(int who, component what);

void reference_name(int who, int name);

/* Starts the watcher that has been filled in, with the present matches if `existing`. */
void reference_subscribe(watcher *subscriber, bool existing);
void reference_dispose(watcher *subscriber);

/* The observer whose turn it is, or null if the pass has nothing left to report. */
const watcher *reference_next_observer(void);

/* Applies what is queued and works out what is due to each watcher. */
void reference_pass(void);

/* Must follow the last pass of a submission. */
void reference_end_submission(void);

#endif
