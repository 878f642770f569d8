#include "store/slabs.h"

/* A longer column streams well alone, and would leave a large hole when it outgrew its place. */
enum { MOST_BYTES = 256 << 10 };

/* The first cache line of a slab. */
struct slab {
    size_t column_count;
};

/* A type's slab while it is measured and filled. */
struct packing {
    size_t lines;
    struct slab *slab;
    uint32_t next_line;
};

void column_free_data(struct column *column)
{
    struct slab *slab =
        column->slab_line ? (void *)(column->data - (size_t)column->slab_line * CACHE_LINE) : NULL;

    if (!slab)
        memory_free(column->data);
    else if (!--slab->column_count)
        memory_free(slab);
    column->data = NULL;
    column->slab_line = 0;
}

/* Zero if the column does not belong in a slab. */
static uint32_t lines_for(const struct table *table, const struct column *column)
{
    const size_t bytes = (size_t)table->count * column->size;

    if (column->is_switch || bytes > MOST_BYTES)
        return 0;
    return (uint32_t)(round_up(bytes, CACHE_LINE) / CACHE_LINE);
}

static void move_in(const struct table *table, struct column *column, struct packing *packing)
{
    const uint32_t lines = lines_for(table, column);

    if (!lines || !packing->slab)
        return;

    char *data = (char *)packing->slab + (size_t)packing->next_line * CACHE_LINE;
    memcpy(data, column->data, (size_t)table->count * column->size);
    column_free_data(column);
    column->data = data;
    column->capacity = table->count;
    column->slab_line = packing->next_line;
    packing->next_line += lines;
    packing->slab->column_count++;
}

static void pack(const struct store *store, struct table *const *tables, struct packing *by_id)
{
    for (size_t t = 0; t < store->tables.count; t++) {
        for (uint32_t i = 0; i < tables[t]->column_count; i++) {
            const struct column *column = &tables[t]->columns[i];
            by_id[column->type->id].lines += lines_for(tables[t], column);
        }
    }
    for (struct packing *packing = by_id; packing < by_id + store->types.by_id.count; packing++) {
        packing->slab = packing->lines ? memory_aligned(1 + packing->lines, CACHE_LINE) : NULL;
        packing->next_line = 1;
        if (packing->slab)
            packing->slab->column_count = 0;
    }
    for (size_t t = 0; t < store->tables.count; t++) {
        for (uint32_t i = 0; i < tables[t]->column_count; i++) {
            struct column *column = &tables[t]->columns[i];
            move_in(tables[t], column, &by_id[column->type->id]);
        }
        table_measure(tables[t]);
    }
}

void slabs_pack(struct store *store)
{
    struct table **tables = store_sorted_tables(store);
    struct packing *by_id = memory_zeroed(store->types.by_id.count, sizeof *by_id);

    if (tables && by_id)
        pack(store, tables, by_id);
    memory_free(by_id);
    memory_free(tables);
}
