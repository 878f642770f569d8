/* The store's part of a snapshot: handles, rows and side tables. Records are not saved, as they
 * follow from the rows. */
#pragma once
#include "store/loader.h"

/* Rows that go to one table. Several may go to the same, one after the other. */
struct incoming_rows {
    struct table *table; /* null for tombstones that nothing keeps any more, which are freed */
    bool staged;
    uint32_t first_row;
    uint32_t count;
    const char *handles;
    size_t first_column;
    size_t column_count;
    /* In `type_names`: the types that they were saved with, if some are dropped. */
    size_t first_name;
    size_t name_count;
};

struct incoming_column {
    struct incoming values;
    const char *switches; /* null if all are on */
    uint64_t written;
    uint64_t switched_on;
    uint64_t switched_off;
};

/* Zeroed is idle. It keeps its scratch from one restore to the next. */
struct incoming_store {
    uint64_t time;
    bool has_locals; /* or the world keeps its own */
    uint32_t next_index;
    uint32_t record_count;
    size_t free_count;
    const char *free;
    size_t packed_count;
    const char *packed;
    size_t row_count;
    size_t staged_count;
    size_t freed_count;
    ARRAY(const struct type *) singletons; /* that the saved world knew */
    ARRAY(struct incoming_rows) rows;
    ARRAY(struct incoming_column) columns;
    ARRAY(const char *) type_names;
    struct map totals; /* by table, and whether staged */
    /* While a file is read, by index: the generation and what is known of the entity. */
    ARRAY(uint32_t) handle_states;
};

/* One of the handles in a stream, which are not aligned. */
static inline tw_entity handle_at(const char *handles, size_t i)
{
    tw_entity entity;

    memcpy(&entity, handles + i * sizeof entity, sizeof entity);
    return entity;
}

void save_store(struct saver *saver);

/* The handles and the columns of a table's rows; one of those columns again; and putting it in
 * place, from `first_row` on. */
void save_columns(struct saver *saver, const struct table *table);
bool load_column(struct loader *loader, struct saved_type *saved, size_t count, bool wanted,
                 struct incoming_column *column);
void place_column(struct column *column, uint32_t first_row,
                  const struct incoming_column *incoming);

/* Whether what load_store would read has ever had more than the global entity. */
bool saved_store_has_entities(struct reader in);

bool load_store(struct loader *loader, struct incoming_store *incoming);

/* How many rows a table, or its staging table, will have. */
uint32_t incoming_row_count(const struct incoming_store *incoming, const struct table *home,
                            bool staged);

/* Whether the entity will be alive and may be queued for destruction, which it may be once. */
bool incoming_doom(const struct loader *loader, struct incoming_store *incoming, tw_entity entity);

/* Replaces all that the store has, without releasing it. */
void place_store(struct store *store, struct incoming_store *incoming);

/* Ends a restore, whether it was placed or not. */
void incoming_store_end(const struct store *store, struct incoming_store *incoming);
void incoming_store_free(struct incoming_store *incoming);

enum release {
    RELEASE_SIMULATION, /* all but what local entities have */
    RELEASE_ALL,
    RELEASE_UNCARRIED /* all but what a reload carries */
};

/* Releases the owned values in all rows, staged too, which must then be replaced or forgotten. */
void store_release_rows(struct store *store, enum release release, struct calls *calls);
/* Leaves the global entity alone and bare. The others' handles are not issued again. */
void store_forget_rows(struct store *store);

/* The part in saved_handles.c. */

void save_handles(struct saver *saver);
bool load_handles(struct loader *loader, struct incoming_store *incoming);
/* Once the rows are read: checks all handles, and makes room for them. */
bool reserve_handles(struct loader *loader, struct incoming_store *incoming, size_t retired);
/* The indices whose generations are used up. */
size_t count_retired(const struct store *store);
void place_handles(struct entities *entities, const struct incoming_store *incoming);
bool incoming_is_alive(const struct loader *loader, const struct incoming_store *incoming,
                       uint64_t index);
