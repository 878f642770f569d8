#include "diagnose/mirror.h"

struct mirror_column {
    const tw_type *layout; /* that of the copy, which a reload replaces; null if there is no copy */
    uint32_t size;
    byte_array values;
    ARRAY(byte_array) items; /* of each row's buffer, instead of `values` */
};

struct mirror_table {
    const struct table *home;
    ARRAY(tw_entity) entities;
    ARRAY(struct mirror_column) columns;
};

/* One column beside its copy. */
struct pairing {
    const struct mirror *mirror;
    const struct table *table;
    const struct column *column;
    const struct mirror_table *known;
    struct mirror_column *copy;
};

static bool holds_buffers(const struct column *column)
{
    return !column->is_switch && (column->type->flags & TW_BUFFER);
}

static bool copy_bytes(byte_array *copy, const void *bytes, size_t size)
{
    copy->count = 0;
    return array_append(copy, bytes, size);
}

static bool copy_column(const struct pairing *pair)
{
    const struct column *column = pair->column;
    struct mirror_column *copy = pair->copy;
    const size_t count = pair->table->count;
    bool copied = holds_buffers(column)
                      ? array_extend(&copy->items, count)
                      : copy_bytes(&copy->values, column->data, count * column->size);

    for (size_t row = 0; copied && holds_buffers(column) && row < count; row++) {
        const struct buffer *buffer = (const void *)column_at(column, row);
        copied = copy_bytes(&copy->items.items[row], buffer->items,
                            (size_t)buffer->count * column->type->layout.bytes);
    }
    copy->layout = copied ? column->type->storage : NULL;
    copy->size = column->type->layout.bytes;
    return copied;
}

static void tell(const struct pairing *pair, size_t row, const void *before)
{
    const struct value_change change = {pair->column, pair->table->entities[row], before,
                                        column_at(pair->column, row)};

    if (tw_same(change.entity, pair->known->entities.items[row]))
        pair->mirror->changed(pair->mirror->data, &change);
}

/* These two return whether any of the first `count` rows differs. */
static bool compare_values(const struct pairing *pair, size_t count)
{
    const char *values = pair->copy->values.items;
    const size_t size = pair->column->size;

    if (!count || memcmp(values, pair->column->data, count * size) == 0)
        return false;
    for (size_t row = 0; row < count; row++) {
        if (memcmp(values + row * size, column_at(pair->column, row), size) != 0)
            tell(pair, row, values + row * size);
    }
    return true;
}

static bool compare_buffers(const struct pairing *pair, size_t count)
{
    const size_t size = pair->copy->size;
    bool differs = false;

    for (size_t row = 0; row < count; row++) {
        const byte_array *items = &pair->copy->items.items[row];
        const struct buffer *now = (const void *)column_at(pair->column, row);
        const struct buffer before = {.items = items->items,
                                      .count = (uint32_t)(items->count / size)};

        if (before.count != now->count ||
            (now->count && memcmp(before.items, now->items, items->count) != 0)) {
            tell(pair, row, &before);
            differs = true;
        }
    }
    return differs;
}

/* Returns whether the copy is now out of date. */
static bool compare_column(const struct pairing *pair)
{
    const struct type *type = pair->column->type;
    const size_t count = smaller(pair->known->entities.count, pair->table->count);

    if (pair->copy->layout != type->storage || pair->copy->size != type->layout.bytes)
        return true;
    return holds_buffers(pair->column) ? compare_buffers(pair, count) : compare_values(pair, count);
}

static bool has_same_rows(const struct mirror_table *known, const struct table *table)
{
    return known->entities.count == table->count &&
           memcmp(known->entities.items, table->entities, table->count * sizeof(tw_entity)) == 0;
}

static bool is_wanted(const struct mirror *mirror, const struct table *table,
                      const struct column *column, uint64_t since)
{
    return column->size && column->written >= since && mirror->wants(mirror->data, table, column);
}

static bool wants_any(const struct mirror *mirror, const struct table *table, uint64_t since)
{
    for (size_t i = 0; i < table->column_count; i++) {
        if (is_wanted(mirror, table, &table->columns[i], since))
            return true;
    }
    return false;
}

static bool update_table(const struct mirror *mirror, struct mirror_table *known,
                         const struct table *table, uint64_t since)
{
    const bool same_rows = has_same_rows(known, table);
    bool copied = array_extend(&known->columns, table->column_count);

    for (size_t i = 0; copied && i < table->column_count; i++) {
        const struct pairing pair = {mirror, table, &table->columns[i], known,
                                     &known->columns.items[i]};

        if (!is_wanted(mirror, table, pair.column, 0))
            pair.copy->layout = NULL;
        else if (!same_rows || pair.column->written >= since)
            copied = (!compare_column(&pair) && same_rows) || copy_column(&pair);
    }
    if (copied && same_rows)
        return true;
    known->entities.count = 0;
    return copied && array_append(&known->entities, table->entities, table->count);
}

bool mirror_compare(struct mirror *mirror, uint64_t since)
{
    const struct store *store = mirror->store;
    bool copied = array_extend(&mirror->by_slot, store->by_slot.count);

    for (size_t slot = 1; copied && slot < store->by_slot.count; slot++) {
        const struct table *table = store->by_slot.items[slot];
        struct mirror_table *known = &mirror->by_slot.items[slot];

        if (!table || !table->count || table->home != known->home)
            known->entities.count = 0;
        known->home = table ? table->home : NULL;
        if (table && table->count && wants_any(mirror, table, since))
            copied = update_table(mirror, known, table, since);
    }
    return copied;
}

bool mirror_take(struct mirror *mirror)
{
    for (size_t slot = 0; slot < mirror->by_slot.count; slot++)
        mirror->by_slot.items[slot].entities.count = 0;
    return mirror_compare(mirror, 0);
}

static void free_column(struct mirror_column *copy)
{
    for (size_t row = 0; row < copy->items.count; row++)
        array_free(&copy->items.items[row]);
    array_free(&copy->items);
    array_free(&copy->values);
}

void mirror_free(struct mirror *mirror)
{
    for (size_t slot = 0; slot < mirror->by_slot.count; slot++) {
        struct mirror_table *known = &mirror->by_slot.items[slot];

        for (size_t i = 0; i < known->columns.count; i++)
            free_column(&known->columns.items[i]);
        array_free(&known->columns);
        array_free(&known->entities);
    }
    array_free(&mirror->by_slot);
}
