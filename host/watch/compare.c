/* Marking written rows, comparing them with their second copies, and keeping the indexes. */
#include "watch/watch.h"

#include "reflect/compare.h"
#include "store/usage.h"

/* Rows are compared in stretches of about this many bytes before any is looked at by itself. */
enum { STRETCH = 64, SPARE_MARKS = 1024 };

static struct column *copies_in(const struct watched *watch, const struct table *table)
{
    return column_copies(table_column(table, watch->type));
}

/* False unless the rows start in the last that were marked, or right after them. */
static bool extend_last(const struct marks *marks, struct marked_rows rows)
{
    if (!marks->rows.count)
        return false;

    struct marked_rows *last = &array_last(&marks->rows);
    if (last->table != rows.table || rows.first - last->first > last->count)
        return false;
    last->count = (uint32_t)larger(last->count, rows.first + rows.count - last->first);
    return true;
}

void watch_mark(struct watched *watch, const struct store *store, struct marked_rows rows,
                bool by_system)
{
    struct marks *marks = &(rows.table->is_local ? watch->local : watch)->marks[by_system];
    struct column *copies = copies_in(watch, rows.table);

    if (marks->everything || rows.table != rows.table->home || (copies->marked >> by_system & 1))
        return;
    if (!extend_last(marks, rows) &&
        (marks->rows.count >= store->entities.records.count + SPARE_MARKS ||
         !array_push(&marks->rows, rows)))
        marks->everything = true;
    else if (array_last(&marks->rows).count == rows.table->count)
        copies->marked |= (uint8_t)(1U << by_system);
}

struct marked_rows watch_locate(const struct watched *watch, const struct store *store,
                                tw_entity entity)
{
    const entity_record record = entities_find(&store->entities, entity);
    struct table *table = store_table_of(store, record);
    const struct pool *pool = watch->type->pool;

    if (!record || table != table->home)
        return (struct marked_rows){0};
    if (pool && pool_place(pool, entity.index))
        return (struct marked_rows){pool->table, pool_place(pool, entity.index) - 1, 1};
    return table_column(table, watch->type) ? (struct marked_rows){table, record_row(record), 1}
                                            : (struct marked_rows){0};
}

void watch_mark_entity(struct watched *watch, const struct store *store, tw_entity entity,
                       bool by_system)
{
    const struct marked_rows row = watch_locate(watch, store, entity);

    if (row.table)
        watch_mark(watch, store, row, by_system);
}

void watch_mark_view(struct watched *watch, const struct view *view, size_t first, size_t count,
                     bool by_system)
{
    const struct store *store = view->query->store;
    struct marked_rows rows = watch_locate(watch, store, view->batch.entities[first]);

    rows.count = (uint32_t)count;
    if (rows.table)
        watch_mark(watch, store, rows, by_system);
}

void watches_mark_writable(const struct view *view)
{
    const tw_query *query = view->query;

    for (uint64_t terms = query->writable & ~view->off; terms; terms &= terms - 1) {
        const struct type *type = query->terms.items[__builtin_ctzll(terms)].type;

        if (type->watch)
            watch_mark_view(type->watch, view, 0, view->batch.count, true);
    }
}

static void drop_marks(const struct watched *watch, struct marks *marks)
{
    for (size_t i = 0; i < marks->rows.count; i++)
        copies_in(watch, marks->rows.items[i].table)->marked = 0;
    scratch_end(&marks->rows);
    marks->everything = false;
}

void watches_drop_marks(const struct watches *watches)
{
    for (size_t w = 0; w < watches->all.count; w++) {
        drop_marks(watches->all.items[w], &watches->all.items[w]->marks[0]);
        drop_marks(watches->all.items[w], &watches->all.items[w]->marks[1]);
    }
}

struct items watch_second_copy(const struct watched *watch, const struct table *table, uint32_t row)
{
    return watch->type->flags & TW_BUFFER
               ? buffers_kept(&watch->now.buffers, table->entities[row])
               : (struct items){column_at(copies_in(watch, table), row), 1};
}

bool watch_items_differ(const struct watched *watch, struct items a, struct items b)
{
    const tw_type *layout = &watch->type->layout;

    if (a.count != b.count)
        return true;
    for (size_t at = 0; at < a.count * layout->bytes; at += layout->bytes) {
        if (next_different_field(layout, NULL, a.bytes + at, b.bytes + at))
            return true;
    }
    return false;
}

/* One table's part of a comparison. */
struct comparison {
    struct watched *watch;
    const struct table *table;
    const struct column *values;
    struct column *copies;
    uint64_t time;
};

ALWAYS_INLINE bool note_change(const struct comparison *comparison, size_t row, struct items old)
{
    struct watched *watch = comparison->watch;
    struct column *stamps = comparison->copies + 1;

    column_stamps(stamps)[row] = larger(column_stamps(stamps)[row], comparison->time);
    stamps->written = larger(stamps->written, comparison->time);
    return (!watch->is_observed && !watch->now.indexes.count) ||
           old_values_add(&watch->now.journal, watch->type, comparison->table->entities[row], old);
}

static bool compare_buffers(const struct comparison *comparison, size_t row, size_t end)
{
    struct watched *watch = comparison->watch;

    for (; row < end; row++) {
        const tw_entity entity = comparison->table->entities[row];
        const struct items old = buffers_kept(&watch->now.buffers, entity);
        struct items present;

        present.bytes = column_items(comparison->values, row, &present.count);
        if (watch_items_differ(watch, old, present) &&
            (!note_change(comparison, row, old) ||
             !buffers_keep(&watch->now.buffers, watch->type, entity, present)))
            return false;
    }
    return true;
}

/* The offset of the first stretch from `at` on that differs or is cut short by `end`. */
ALWAYS_INLINE size_t first_different_stretch(const char *a, const char *b, size_t at, size_t end)
{
    typedef uint64_t words __attribute__((vector_size(16), aligned(1), may_alias));

    for (; at + STRETCH <= end; at += STRETCH) {
        const words *x = (const words *)(a + at);
        const words *y = (const words *)(b + at);
        const words differing = (x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) | (x[3] ^ y[3]);

        if (UNLIKELY(differing[0] | differing[1]))
            break;
    }
    return at;
}

/* Whether other bytes than those of `old` must be another value. One NaN is as good as another. */
ALWAYS_INLINE bool bytes_decide(const struct watched *watch, const char *old, size_t size)
{
    const uint32_t exponent = 0x7F800000; /* of a float, and the top of a double's */
    bool decide = watch->is_all_numbers;

    for (size_t at = 0; watch->has_reals && at + sizeof exponent <= size; at += sizeof exponent) {
        uint32_t word = 0;

        memcpy(&word, old + at, sizeof word);
        decide &= (word & exponent) != exponent;
    }
    return decide;
}

ALWAYS_INLINE bool compare_sized(const struct comparison *comparison, size_t row, size_t end,
                                 size_t size)
{
    const struct watched *watch = comparison->watch;
    const char *values = comparison->values->data;
    char *copies = comparison->copies->data;

    while (row < end) {
        const size_t at = first_different_stretch(values, copies, row * size, end * size);
        const size_t stop = smaller((at + STRETCH + size - 1) / size, end);

        for (row = at / size; row < stop; row++) {
            char *copy = copies + row * size;
            const char *value = values + row * size;

            if (memcmp(copy, value, size) == 0)
                continue;
            if ((bytes_decide(watch, copy, size) ||
                 next_different_field(&watch->type->layout, NULL, copy, value)) &&
                !note_change(comparison, row, (struct items){copy, 1}))
                return false;
            memcpy(copy, value, size);
        }
    }
    return true;
}

static bool compare_values(const struct comparison *comparison, size_t row, size_t end)
{
    bool compared = false;

    WITH_CONSTANT_SIZE(comparison->values->size, size,
                       compared = compare_sized(comparison, row, end, size));
    return compared;
}

static bool compare_rows(struct watched *watch, struct marked_rows rows, uint64_t time)
{
    struct column *values = table_column(rows.table, watch->type);
    const struct comparison comparison = {watch, rows.table, values, column_copies(values), time};

    INVARIANT(rows.first + rows.count <= rows.table->count);
    return (watch->type->flags & TW_BUFFER ? compare_buffers : compare_values)(
        &comparison, rows.first, (size_t)rows.first + rows.count);
}

static bool compare_marked(struct watched *watch, const struct store *store,
                           const struct marks *marks, uint64_t time)
{
    bool compared = true;

    for (size_t i = 0; compared && !marks->everything && i < marks->rows.count; i++)
        compared = compare_rows(watch, marks->rows.items[i], time);
    for (size_t slot = 0; compared && marks->everything && slot < store->by_slot.count; slot++) {
        struct table *table = store->by_slot.items[slot];

        if (table && table == table->home && table->count && watch_covers(watch, table) &&
            table_column(table, watch->type))
            compared = compare_rows(watch, (struct marked_rows){table, 0, table->count}, time);
    }
    return compared;
}

bool watches_compare(struct watches *watches)
{
    const struct store *store = watches->store;
    bool compared = true;

    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        /* Others' first, so that a system does not pass over a row that both have written. */
        compared = compared && compare_marked(watch, store, &watch->marks[0], store->time) &&
                   compare_marked(watch, store, &watch->marks[1],
                                  watches->own_time ? watches->own_time : store->time);
    }
    watches_drop_marks(watches);
    return compared;
}

bool watch_adopt(struct watched *watch, struct marked_rows rows, uint64_t time)
{
    struct column *values = table_column(rows.table, watch->type);
    struct column *copies = column_copies(values);

    values_fill(column_at(copies + 1, rows.first), sizeof time, rows.count, &time);
    copies[1].written = time;
    if (copies->size)
        memcpy(column_at(copies, rows.first), column_at(values, rows.first),
               (size_t)rows.count * copies->size);
    for (uint32_t row = rows.first; !copies->size && row < rows.first + rows.count; row++) {
        struct items present;

        present.bytes = column_items(values, row, &present.count);
        if (!buffers_keep(&watch->now.buffers, watch->type, rows.table->entities[row], present))
            return false;
    }
    return true;
}

void watch_abandon(struct watched *watch, tw_entity entity)
{
    (void)buffers_keep(&watch->now.buffers, watch->type, entity, (struct items){0});
}

uint64_t watch_stamp(const struct watched *watch, struct marked_rows row, uint64_t now)
{
    struct items present;

    present.bytes = column_items(table_column(row.table, watch->type), row.first, &present.count);
    return watch_items_differ(watch, watch_second_copy(watch, row.table, row.first), present)
               ? now
               : column_stamps(copies_in(watch, row.table) + 1)[row.first];
}

void watches_place_carried(const struct watches *watches)
{
    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        for (size_t i = 0; i < watch->now.carried.count; i++) {
            const struct carried_stamp carried = watch->now.carried.items[i];
            const struct marked_rows row = watch_locate(watch, watches->store, carried.entity);

            if (!row.table)
                continue;

            struct column *stamps = copies_in(watch, row.table) + 1;
            column_stamps(stamps)[row.first] = carried.time;
            stamps->written = larger(stamps->written, carried.time);
        }
        scratch_end(&watch->now.carried);
        if (watch->now.is_loading)
            watch_end_journal(watch);
        watch->now.is_loading = false;
    }
}

bool watch_index_row(struct watched *watch, const struct table *table, uint32_t row, bool enters)
{
    const struct items items = watch_second_copy(watch, table, row);

    for (size_t i = 0; i < watch->now.indexes.count; i++) {
        if (!(enters ? index_add : index_remove)(&watch->now.indexes.items[i], table->entities[row],
                                                 items))
            return false;
    }
    return true;
}

static bool update_index(const struct watched *watch, struct index *index, struct watches *watches)
{
    const struct old_values *journal = &watch->now.journal;

    for (size_t i = watch->now.indexed; i < journal->list.count; i++) {
        const tw_entity entity = journal->list.items[i].entity;
        const struct items old = old_value_items(journal, i);
        const struct marked_rows row = watch_locate(watch, watches->store, entity);

        if (row.table && table_is_indexed(row.table)
                ? !index_replace(index, entity, old, watch_second_copy(watch, row.table, row.first))
                : !index_remove(index, entity, old))
            return false;
    }
    if (!index->edits.count)
        return true;
    usage_note_reindex(watches->store, watch->type);
    return index_apply(index, &watches->scratch, watches->store);
}

bool watches_update_indexes(struct watches *watches)
{
    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        for (size_t i = 0; i < watch->now.indexes.count; i++) {
            if (!update_index(watch, &watch->now.indexes.items[i], watches))
                return false;
        }
        watch->now.indexed = watch->now.journal.list.count;
    }
    return true;
}
