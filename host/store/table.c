#include "store/table.h"

#include "store/readers.h"
#include "store/slabs.h"

#include <stdlib.h>

/* So that a search of the index seldom takes a second step. */
enum { KEYS_PER_TYPE = 4 };

_Static_assert(MAX_TYPES <= UINT16_MAX, "an id fits a key");

static struct table *allocate(size_t column_count, size_t keys)
{
    const size_t size = sizeof(struct table) + column_count * sizeof(struct column) +
                        keys * sizeof(struct column_key);
    struct table *table = memory_aligned(1, size); /* what a batch needs is in its first line */

    if (table) {
        memset(table, 0, size);
        table->columns = (struct column *)(table + 1);
        table->index = (struct column_key *)(table->columns + column_count);
        table->home = table->base = table;
    }
    return table;
}

enum { MOST_COLUMNS_PER_TYPE = 4 };

/* Writes the empty columns that a type needs, and returns how many they are. */
static uint32_t model_columns(struct type *type, struct column *columns)
{
    const uint32_t sizes[] = {[COLUMN_VALUES] = type->value_size,
                              [COLUMN_SWITCHES] = 1,
                              [COLUMN_COPIES] = type->flags & TW_BUFFER ? 0 : type->value_size,
                              [COLUMN_STAMPS] = sizeof(uint64_t)};
    uint32_t count = 0;

    for (int role = COLUMN_VALUES; role <= COLUMN_STAMPS; role++) {
        if (role == COLUMN_VALUES ||
            (type->flags & (role == COLUMN_SWITCHES ? TW_ENABLEABLE : TW_WATCHED)))
            columns[count++] = (struct column){.size = sizes[role],
                                               .type = type,
                                               .is_switch = role != COLUMN_VALUES,
                                               .role = (uint8_t)role};
    }
    return count;
}

static size_t columns_for(const struct type *type)
{
    return 1 + (type->flags & TW_ENABLEABLE ? 1 : 0) + (type->flags & TW_WATCHED ? 2 : 0);
}

/* Must follow each change to which columns a table has. */
static void survey_columns(struct table *table)
{
    table->has_cleanup = table->has_switches = false;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct type *type = table->columns[i].type;

        if (table->columns[i].role == COLUMN_VALUES)
            *table_key(table, type->id) =
                (struct column_key){(uint16_t)type->id, (uint16_t)(i + 1)};
        table->has_switches |= (type->flags & TW_ENABLEABLE) != 0;
        table->has_cleanup |= (type->flags & TW_CLEANUP) != 0;
        table->is_local |= type->is_local;
    }
}

struct table *table_new(struct type *const *types, size_t count)
{
    size_t column_count = 0;
    int index_bits = 2;

    for (size_t i = 0; i < count; i++)
        column_count += columns_for(types[i]);
    while ((size_t)1 << index_bits < count * KEYS_PER_TYPE)
        index_bits++;

    struct table *table = allocate(column_count, (size_t)1 << index_bits);
    if (!table)
        return NULL;
    table->index_shift = (uint8_t)(32 - index_bits);
    for (size_t i = 0; i < count; i++) {
        table->column_count += model_columns(types[i], table->columns + table->column_count);
        types[i]->in_use = true;
    }
    survey_columns(table);
    return table;
}

struct table *table_new_staging(struct table *home)
{
    struct table *table = allocate(home->column_count, 0);

    if (!table)
        return NULL;
    table->home = home;
    table->is_mortal = true;
    table->is_local = home->is_local;
    table->is_ghost = home->is_ghost;
    table->index = home->index;
    table->index_shift = home->index_shift;
    table->archetype = home->archetype;
    table->store = home->store;
    table->column_count = home->column_count;
    table->has_cleanup = home->has_cleanup;
    table->has_switches = home->has_switches;
    for (uint32_t i = 0; i < home->column_count; i++) {
        const struct column *model = &home->columns[i];
        table->columns[i] = (struct column){.size = model->size,
                                            .type = model->type,
                                            .is_switch = model->is_switch,
                                            .role = model->role};
        model->type->in_use = true;
    }
    return table;
}

void table_mark_shown(const struct table *table)
{
    __atomic_store_n(&table->archetype->is_shown, true, __ATOMIC_RELAXED);
    __atomic_store_n(&table->home->is_shown, true, __ATOMIC_RELAXED);
}

/* Those of a table that was never reshaped are part of its own block. */
static void free_column_list(const struct table *table, struct column *columns)
{
    if (columns != (const struct column *)(table + 1))
        memory_free(columns);
}

void table_free(struct table *table)
{
    if (!table)
        return;
    readers_leave_table(table);
    for (uint32_t i = 0; i < table->column_count; i++)
        column_free_data(&table->columns[i]);
    free_column_list(table, table->columns);
    memory_free(table->entities);
    array_free(&table->queries);
    array_free(&table->observers);
    memory_free(table);
}

int table_compare(const struct table *a, const struct table *b)
{
    if (a->is_local != b->is_local)
        return a->is_local - b->is_local;
    /* Until they differ, the two have their switches in the same places. */
    for (size_t i = 0; i < smaller(a->column_count, b->column_count); i++) {
        if (a->columns[i].type != b->columns[i].type)
            return strcmp(a->columns[i].type->layout.name, b->columns[i].type->layout.name);
    }
    return (a->column_count > b->column_count) - (a->column_count < b->column_count);
}

static int in_fixed_order(const void *a, const void *b)
{
    return table_compare(*(struct table *const *)a, *(struct table *const *)b);
}

void tables_sort(struct table **tables, size_t count)
{
    if (count > 1)
        qsort(tables, count, sizeof(struct table *), in_fixed_order);
}

/* Moves the first `count` values to a block for `capacity`. */
static bool resize_column(struct column *column, size_t count, size_t capacity)
{
    char *data = capacity ? memory_aligned(capacity, column->size) : NULL;

    if (capacity && !data)
        return false;
    if (data && count)
        memcpy(data, column->data, count * column->size);
    column_free_data(column);
    column->data = data;
    column->capacity = (uint32_t)capacity;
    return true;
}

static bool resize_entities(struct table *table, size_t capacity)
{
    struct column handles = {.data = (char *)table->entities, .size = sizeof(tw_entity)};

    if (!resize_column(&handles, table->count, capacity))
        return false;
    table->entities = (void *)handles.data;
    table->entity_capacity = handles.capacity;
    return true;
}

void table_measure(struct table *table)
{
    readers_enter_table(table);
    table->capacity = table->entity_capacity;
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].size && table->columns[i].capacity < table->capacity)
            table->capacity = table->columns[i].capacity;
    }
}

bool table_fits_types(const struct table *table)
{
    bool has_cleanup = false;

    for (size_t i = 0; i < table->column_count;) {
        struct column models[MOST_COLUMNS_PER_TYPE];
        const uint32_t count = model_columns(table->columns[i].type, models);

        for (uint32_t k = 0; k < count; k++, i++) {
            if (i == table->column_count || table->columns[i].role != models[k].role ||
                table->columns[i].size != models[k].size)
                return false;
        }
        has_cleanup |= (models->type->flags & TW_CLEANUP) != 0;
    }
    return has_cleanup == table->has_cleanup;
}

/* The column that can go on serving as `model`, or null. */
static struct column *column_like(const struct table *table, const struct column *model)
{
    for (struct column *column = table_column(table, model->type);
         column < table->columns + table->column_count && column->type == model->type; column++) {
        if (column->role == model->role && column->size == model->size)
            return column;
    }
    return NULL;
}

/* Leaves the index, which staging tables share with their home, as it was. */
/* NOLINTNEXTLINE(misc-no-recursion): each staging table is twice the one before, so they are few */
static bool rebuild_columns(struct table *table)
{
    struct table *next = table == table->home ? table->staging : table->earlier_staging;
    struct column *columns =
        memory_zeroed((size_t)table->column_count * MOST_COLUMNS_PER_TYPE, sizeof *columns);
    uint32_t count = 0;
    bool built = columns != NULL;

    for (uint32_t i = 0; built && i < table->column_count; i++) {
        if (table->columns[i].role == COLUMN_VALUES)
            count += model_columns(table->columns[i].type, columns + count);
    }
    for (uint32_t i = 0; built && table->count && i < count; i++) {
        if (columns[i].size && !column_like(table, &columns[i]))
            built = resize_column(&columns[i], 0, table->capacity);
    }
    if (!built || (next && !rebuild_columns(next))) {
        for (uint32_t i = 0; i < count; i++)
            column_free_data(&columns[i]);
        memory_free(columns);
        return false;
    }
    /* Queued spawns keep their addresses, and a refill is glad of pages that are mapped. */
    for (uint32_t i = 0; i < count; i++) {
        struct column *old = column_like(table, &columns[i]);

        if (old) {
            columns[i] = *old;
            old->data = NULL;
            old->slab_line = 0;
        }
    }
    for (uint32_t i = 0; i < table->column_count; i++)
        column_free_data(&table->columns[i]);
    free_column_list(table, table->columns);
    table->columns = columns;
    table->column_count = count;
    table_measure(table);
    return true;
}

bool table_reshape(struct table *table)
{
    if (!rebuild_columns(table))
        return false;
    survey_columns(table);
    for (struct table *staging = table->staging; staging; staging = staging->earlier_staging)
        survey_columns(staging);
    return true;
}

bool table_grow(struct table *table, size_t rows)
{
    const size_t capacity = larger(rows, larger((size_t)table->capacity * 2, 4));
    bool grown = table->entity_capacity >= rows || resize_entities(table, capacity);

    for (uint32_t i = 0; grown && i < table->column_count; i++) {
        struct column *column = &table->columns[i];
        grown = !column->size || column->capacity >= rows ||
                resize_column(column, table->count, capacity);
    }
    table_measure(table);
    return grown;
}

void table_shrink(struct table *table)
{
    /* Where that fails, the larger block still serves. */
    if (table->entity_capacity > table->count)
        (void)resize_entities(table, table->count);
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].capacity > table->count)
            (void)resize_column(&table->columns[i], table->count, table->count);
    }
    table_measure(table);
}

bool table_reserve_unshared(struct table *to, const struct table *from)
{
    bool reserved = true;

    for (uint32_t i = 0; reserved && i < to->column_count; i++) {
        struct column *column = &to->columns[i];

        if (column->size && column->capacity < from->count && !table_twin(from, column))
            reserved = resize_column(column, 0, from->capacity);
    }
    readers_enter_table(to);
    return reserved;
}

void table_swap_storage(struct table *a, struct table *b)
{
    tw_entity *const entities = a->entities;
    const uint32_t entity_capacity = a->entity_capacity;

    a->entities = b->entities;
    a->entity_capacity = b->entity_capacity;
    b->entities = entities;
    b->entity_capacity = entity_capacity;
    for (uint32_t i = 0; i < a->column_count; i++) {
        struct column *twin = table_twin(b, &a->columns[i]);
        if (twin) {
            const struct column column = a->columns[i];
            a->columns[i] = *twin;
            *twin = column;
        }
    }
    table_measure(a);
    table_measure(b);
}

void column_fill_initial(const struct column *column, size_t first, size_t count)
{
    if (column->size && count)
        values_fill(column_at(column, first), column->size, count,
                    column->is_switch ? NULL : type_initial_value(column->type));
}
