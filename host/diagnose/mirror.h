/* A copy of component values, which tells what has been written since it last looked. It follows
 * rows, not entities: after a pass has moved them, take it afresh. */
#pragma once
#include "store/store.h"

/* For a buffer, the two values are `struct buffer`; for a switch, bytes. */
struct value_change {
    const struct column *column;
    tw_entity entity;
    const char *before;
    const char *after;
};

struct mirror_table;

struct mirror {
    const struct store *store;
    /* Whether to copy a column that has data. */
    bool (*wants)(const void *data, const struct table *table, const struct column *column);
    /* Told of each value whose bytes differ, which its fields need not. */
    void (*changed)(void *data, const struct value_change *change);
    void *data;
    ARRAY(struct mirror_table) by_slot;
};

/* Copies the values without telling of any. These two are false without memory. */
bool mirror_take(struct mirror *mirror);
/* Tells of the changes in columns that were written at the store's time `since` or later, and
 * copies them. Zero also finds writes that left no stamp. */
bool mirror_compare(struct mirror *mirror, uint64_t since);
void mirror_free(struct mirror *mirror);
