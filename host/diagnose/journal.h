/* The newest structural changes, with their authors. */
#pragma once
#include "change/hooks.h"
#include "context/world.h"

#include <tickwell/diagnose.h>

enum { DEFAULT_JOURNAL_CAPACITY = 65536 };

struct moment {
    uint64_t tick;
    uint64_t step;
    bool in_tick;
};

/* Whether a restore to the start of `now` takes back what happened `then`. */
static inline bool moment_follows(struct moment then, struct moment now)
{
    return then.tick > now.tick || then.step > now.step ||
           (then.tick == now.tick && then.step == now.step && then.in_tick);
}

struct journal_entry;

/* A ring. Zeroed, it keeps nothing. */
struct journal {
    struct journal_entry *entries;
    size_t capacity;
    size_t first;
    size_t count;
};

/* Keeps the newest entries that fit. False, changing nothing, without memory. */
bool journal_resize(struct journal *journal, size_t capacity);
void journal_free(struct journal *journal);

void journal_add(struct journal *journal, const struct change_note *note, struct moment now);

/* Forgets what came after the start of `now`, to which the world has been restored. */
void journal_rewind(struct journal *journal, struct moment now);

/* Appends who destroyed the entity and when, if the journal still knows. */
void journal_explain(const struct journal *journal, tw_entity entity, struct error *error);

size_t journal_visit(const struct journal *journal, tw_context *tw, tw_entity entity,
                     tw_change_fn *visit, void *data);
