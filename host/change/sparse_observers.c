#include "change/monitors.h"
#include "store/sparse_cursor.h"

/* Sorting out the entities for one observer. */
struct sorting {
    struct changes *changes;
    struct observer *observer;
    struct crossings *crossings;
    size_t first; /* of its crossings */
};

static struct table *shape_of(const tw_query *scope, struct table *table, uint64_t terms,
                              bool *failed)
{
    struct error unused;

    for (; table && terms; terms &= terms - 1) {
        struct type *type = scope->terms.items[__builtin_ctzll(terms)].type;

        if (!table_column(table, type))
            table = store_table_with(scope->store, table, type, &unused);
        *failed |= !table;
    }
    return table;
}

static bool judge(const struct observer *observer, struct crossing *crossing)
{
    const tw_query *scope = observer->scope;
    const bool matched = crossing->from && query_matches_with(scope, crossing->from, crossing->had);
    const bool matches = crossing->to && query_matches_with(scope, crossing->to, crossing->has);
    bool failed = false;

    crossing->event = matched == matches ? TW_MOVED : matches ? TW_ADDED : TW_REMOVED;
    crossing->is_told = (observer->events & EVENT_BIT(crossing->event)) &&
                        (matched != matches || (matches && crossing->from != crossing->to));
    if (crossing->is_told) {
        crossing->before = shape_of(scope, crossing->from, crossing->had, &failed);
        crossing->after = shape_of(scope, crossing->to, crossing->has, &failed);
    }
    return !failed;
}

static uint64_t crossing_key(const struct crossing *crossing)
{
    const uint64_t parts[] = {(uintptr_t)crossing->from, (uintptr_t)crossing->to, crossing->had,
                              crossing->has, crossing->cause};
    uint64_t key = 0;

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = (key ^ key >> 29 ^ parts[i]) * 0x9E3779B97F4A7C15ULL;
    return key | 1;
}

static bool is_alike(const struct crossing *a, const struct crossing *b)
{
    return a->from == b->from && a->to == b->to && a->had == b->had && a->has == b->has &&
           a->cause == b->cause;
}

/* Null without memory. */
static struct crossing *need_crossing(const struct sorting *sorting, const struct crossing *model)
{
    struct crossings *crossings = sorting->crossings;

    if (crossings->list.count > sorting->first && is_alike(&array_last(&crossings->list), model))
        return &array_last(&crossings->list);
    for (uint64_t key = crossing_key(model);; key += 2) {
        struct map_entry *entry = map_insert(&crossings->index, key);

        if (!entry)
            return NULL;
        if (!entry->number) {
            entry->number = crossings->list.count + 1;
            return array_push(&crossings->list, *model) &&
                           judge(sorting->observer, &array_last(&crossings->list))
                       ? &array_last(&crossings->list)
                       : NULL;
        }
        if (is_alike(&crossings->list.items[entry->number - 1], model))
            return &crossings->list.items[entry->number - 1];
    }
}

/* `model` has the archetypes, the cause and the author. */
static bool sort_entity(const struct sorting *sorting, struct crossing model, tw_entity entity,
                        uint32_t row)
{
    const tw_query *scope = sorting->observer->scope;
    struct crossings *crossings = sorting->crossings;

    for (uint64_t terms = scope->sparse; terms; terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);
        const struct pool *pool = scope->terms.items[term].type->pool;
        const struct sparse_change *change =
            sparse_change_of(&sorting->changes->sparse, pool, entity.index);
        const bool had = change ? change->place : pool_place(pool, entity.index);

        model.had |= (uint64_t)(had && model.from) << term;
        model.has |= (uint64_t)(change ? change->has : had) << term;
    }

    struct crossing *crossing = need_crossing(sorting, &model);
    if (!crossing || !crossing->is_told)
        return crossing != NULL;
    crossing->count++;
    return array_push(&crossings->crossers,
                      (struct crosser){entity, (uint32_t)(crossing - crossings->list.items), row});
}

static struct crossing crossing_of(const struct move *move)
{
    return (struct crossing){.from = move_is_spawn(move) ? NULL : move->from,
                             .to = move->to,
                             .cause = move->cause,
                             .author = move->author};
}

static bool may_concern(const tw_query *scope, const struct move *move)
{
    return move_is_real(move) && (query_may_match(scope, move->from->home) ||
                                  (move->to && query_may_match(scope, move->to)));
}

static bool sort_moved(const struct sorting *sorting)
{
    const struct pass *pass = &sorting->changes->pass;
    const entity_record *records = sorting->changes->store->entities.records.items;
    const tw_query *scope = sorting->observer->scope;
    const struct move *last = NULL;
    bool concerns = false;

    for (size_t i = 0; i < pass->entities.count; i++) {
        const struct move *move = &pass->moves.items[pass->move_of.items[i]];

        INVARIANT(move);
        concerns = move == last ? concerns : may_concern(scope, move);
        last = move;
        if (concerns &&
            !sort_entity(sorting, crossing_of(move), pass->entities.items[i], pass->rows.items[i]))
            return false;
    }
    for (size_t m = 0; m < pass->moves.count; m++) {
        const struct move *move = &pass->moves.items[m];

        if (!move->whole || !may_concern(scope, move))
            continue;
        for (uint32_t row = 0; row < move->from->count; row++) {
            const tw_entity entity = move->from->entities[row];
            const entity_record record = records[entity.index];

            /* A spawn that a command moves was among those above. */
            if (record && !(record & RECORD_CHANGING) &&
                !sort_entity(sorting, crossing_of(move), entity, row))
                return false;
        }
    }
    return true;
}

/* Whether no earlier term of the scope has a change for that entity as well. */
static bool is_first_change(const struct sorting *sorting, const struct sparse_change *change)
{
    const tw_query *scope = sorting->observer->scope;

    for (uint64_t terms = scope->sparse; terms; terms &= terms - 1) {
        const struct sparse_change *other = sparse_change_of(
            &sorting->changes->sparse, scope->terms.items[__builtin_ctzll(terms)].type->pool,
            change->entity.index);

        if (other && sparse_change_is_real(other))
            return other == change;
    }
    return false;
}

static bool sort_unmoved(const struct sorting *sorting)
{
    const struct changes *changes = sorting->changes;
    const struct pass *pass = &changes->pass;

    for (size_t i = 0; i < changes->sparse.changes.count; i++) {
        const struct sparse_change *change = &changes->sparse.changes.items[i];

        if (change->is_spawn || cause_is_death(change->cause) || !is_first_change(sorting, change))
            continue;

        const entity_record record = changes->store->entities.records.items[change->entity.index];
        struct table *table = store_table_of(changes->store, record);
        uint32_t row = record_row(record);
        uint32_t move = table->plan.pass == pass->number ? table->plan.whole_move : NO_MOVE;
        if (record & RECORD_CHANGING) {
            move = pass->move_of.items[row];
            row = pass->rows.items[row];
        }

        const struct crossing model = {
            .from = table, .to = table, .cause = TW_CAUSE_CHANGE, .author = change->author};
        if ((move == NO_MOVE || !move_is_real(&pass->moves.items[move])) &&
            !sort_entity(sorting, model, change->entity, row))
            return false;
    }
    return true;
}

static struct table *shown_by(const struct crossing *crossing)
{
    return crossing->event == TW_REMOVED ? crossing->before : crossing->after;
}

static bool is_copied(const struct observer *observer, const struct column *column)
{
    return observer->monitor ? monitor_keeps(observer->monitor, column)
                             : column->size && !column->is_switch;
}

/* Points the columns of a crossing's copy at their values, if `copies` is given; returns where its
 * block ends. */
static size_t lay_out(const struct observer *observer, const struct crossing *crossing,
                      char *copies)
{
    const struct table *shown = shown_by(crossing);
    struct column *columns = copies ? (void *)(copies + crossing->block) : NULL;
    size_t at = crossing->block + round_up(shown->column_count * sizeof *columns + 1, CACHE_LINE);

    for (uint32_t i = 0; i < shown->column_count; i++) {
        const bool copied = is_copied(observer, &shown->columns[i]);

        if (columns) {
            columns[i] = shown->columns[i];
            columns[i].data = copied ? copies + at : NULL;
        }
        at += copied ? round_up(crossing->count * shown->columns[i].size, CACHE_LINE) : 0;
    }
    return at;
}

static struct column *columns_of(const struct crossings *crossings, const struct crossing *crossing)
{
    return (void *)(crossings->copies.items + crossing->block);
}

static void copy_old_row(const struct sorting *sorting, const struct crossing *crossing,
                         const struct crosser *crosser)
{
    const struct column *columns = columns_of(sorting->crossings, crossing);

    for (const struct column *to = columns; to < columns + crossing->before->column_count; to++) {
        const struct pool *pool = to->type->pool;
        uint32_t row = crosser->row;

        if (!to->data)
            continue;
        if (pool) {
            const struct sparse_change *change =
                sparse_change_of(&sorting->changes->sparse, pool, crosser->entity.index);

            row = (change ? change->place : pool_place(pool, crosser->entity.index)) - 1;
        }
        memory_copy_value(
            column_at(to, crossing->count),
            column_at(pool ? pool_column(pool) : table_column(crossing->from, to->type), row),
            to->size);
    }
}

/* Gives each crossing its entities, and those that are exits their old values. */
static bool gather(const struct sorting *sorting)
{
    struct crossings *crossings = sorting->crossings;
    struct crossing *const list = crossings->list.items;
    struct monitor *monitor = sorting->observer->monitor;
    size_t bytes = crossings->copies.count;

    if (!array_reserve_more(&crossings->entities, crossings->crossers.count))
        return false;
    for (size_t i = sorting->first; i < crossings->list.count; i++) {
        list[i].first = crossings->entities.count;
        list[i].block = bytes;
        crossings->entities.count += list[i].count;
        if (list[i].count && (monitor || list[i].event == TW_REMOVED))
            bytes = lay_out(sorting->observer, &list[i], NULL);
        if (list[i].count && monitor &&
            !monitor_reserve(monitor, shown_by(&list[i]), list[i].count))
            return false;
    }
    if (!array_reserve(&crossings->copies, bytes))
        return false;
    crossings->copies.count = bytes;
    for (size_t i = sorting->first; i < crossings->list.count; i++) {
        if (list[i].count && list[i].event == TW_REMOVED)
            lay_out(sorting->observer, &list[i], crossings->copies.items);
        list[i].count = 0;
    }
    for (size_t i = 0; i < crossings->crossers.count; i++) {
        const struct crosser *crosser = &crossings->crossers.items[i];
        struct crossing *crossing = &list[crosser->crossing];

        if (crossing->event == TW_REMOVED)
            copy_old_row(sorting, crossing, crosser);
        crossings->entities.items[crossing->first + crossing->count++] = crosser->entity;
    }
    return true;
}

static bool plan_observer(struct changes *changes, struct observer *observer)
{
    struct crossings *crossings = &changes->crossings;
    const struct sorting sorting = {changes, observer, crossings, crossings->list.count};

    crossings->crossers.count = 0;
    map_clear(&crossings->index);
    if (!sort_moved(&sorting) || !sort_unmoved(&sorting) || !gather(&sorting))
        return false;
    for (size_t i = sorting.first; i < crossings->list.count; i++) {
        const struct delivery delivery = {observer, (uint32_t)i, crossings->list.items[i].event};

        if (crossings->list.items[i].count && !array_push(&changes->pass.deliveries, delivery))
            return false;
    }
    return true;
}

bool sparse_observers_plan(struct changes *changes)
{
    struct crossings *crossings = &changes->crossings;

    crossings->list.count = crossings->entities.count = crossings->copies.count = 0;
    for (size_t i = 0; i < changes->sparse_observers.count; i++) {
        struct observer *observer = changes->sparse_observers.items[i];

        if (!observer->subscription.disposed && !plan_observer(changes, observer))
            return false;
    }
    return true;
}

static void copy_present_rows(const struct store *store, const struct view *view)
{
    for (uint32_t c = 0; c < view->table->column_count; c++) {
        const struct column *to = &view->columns[c];

        for (size_t i = 0; to->data && i < view->batch.count; i++)
            memory_copy_value(column_at(to, i),
                              store_value(store, view->batch.entities[i], to->type), to->size);
    }
}

/* A handler is shown the entities that remain in the scope where they are, so that it sees and can
 * write their values. */
static void tell(struct observer *observer, const struct crossings *crossings,
                 const struct crossing *crossing, uint64_t number)
{
    const tw_entity *entities = crossings->entities.items + crossing->first;
    struct view view = {.query = observer->scope, .batch.cause = crossing->cause};

    if (!observer->monitor && crossing->event != TW_REMOVED) {
        for (size_t done = 0; done < crossing->count && !observer->subscription.disposed;
             done += view.batch.count) {
            view_show_run(&view, entities + done, crossing->count - done);
            view_set_transition(&view, crossing->before, crossing->after);
            observer_tell(observer, crossing->event, &view, crossing->author, number);
        }
        return;
    }
    lay_out(observer, crossing, crossings->copies.items);
    view.table = shown_by(crossing);
    view.columns = columns_of(crossings, crossing);
    view.batch.entities = entities;
    view.batch.count = crossing->count;
    view_set_transition(&view, crossing->before, crossing->after);
    if (crossing->event != TW_REMOVED)
        copy_present_rows(observer->changes->store, &view);
    observer_tell(observer, crossing->event, &view, crossing->author, number);
}

void sparse_observers_deliver(struct changes *changes, const struct delivery *delivery,
                              uint64_t number)
{
    tell(delivery->observer, &changes->crossings, &changes->crossings.list.items[delivery->move],
         number);
}

bool sparse_observer_tell_existing(struct observer *observer, uint64_t delivery)
{
    struct crossings crossings = {0};
    const struct sorting sorting = {observer->changes, observer, &crossings, 0};
    struct error error;
    struct cursor cursor;
    tw_query *matches = query_cached_copy(observer->scope, &error);
    bool told = matches != NULL;

    for (cursor_start(&cursor, matches, 0); told && cursor_next(&cursor);) {
        const struct crossing model = {.to = cursor.view.table->home, .cause = TW_CAUSE_EXISTING};

        for (size_t i = 0; told && i < cursor.view.batch.count; i++)
            told = sort_entity(&sorting, model, cursor.view.batch.entities[i], 0);
    }
    query_free(matches);
    told = told && gather(&sorting);
    for (size_t i = 0; told && i < crossings.list.count && !observer->subscription.disposed; i++) {
        if (crossings.list.items[i].count)
            tell(observer, &crossings, &crossings.list.items[i], delivery);
    }
    crossings_free(&crossings);
    return told;
}

void crossings_free(struct crossings *crossings)
{
    array_free(&crossings->list);
    array_free(&crossings->entities);
    array_free(&crossings->copies);
    array_free(&crossings->crossers);
    map_free(&crossings->index);
}
