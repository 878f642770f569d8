#include "diagnose/leaks.h"

#include "diagnose/report.h"

#include <inttypes.h>

enum { STEPS_BETWEEN_LOOKS = 8, LINGERING_STEPS = 60, LEAST_LINGERING_STEPS = 2 };

/* One walk through the world, which either renews the ages or reports what is old enough. */
struct search {
    tw_context *tw;
    const struct map *ages;
    struct map *renewed;
    uint64_t now;
    uint64_t least_age;
    bool failed;
    tw_leak leak; /* the one that is being counted */
    size_t leak_count;
    tw_leak_fn *visit;
    void *data;
};

static void meet(struct search *search, tw_entity holder, tw_entity dead)
{
    const struct map_entry *known = search->ages ? map_find(search->ages, entity_key(dead)) : NULL;
    /* A restore may have gone back to before it was seen. */
    const uint64_t seen = known && known->number <= search->now ? known->number - 1 : search->now;

    if (search->renewed) {
        struct map_entry *entry = map_insert(search->renewed, entity_key(dead));

        if (entry)
            entry->number = seen + 1;
        search->failed |= !entry;
    } else if (search->now - seen >= search->least_age && !search->leak.count++) {
        search->leak.entity = holder;
        search->leak.dead = dead;
    }
}

static void conclude(struct search *search, tw_leak_kind kind, const char *subject)
{
    search->leak.kind = kind;
    search->leak.subject = subject;
    search->leak_count += search->leak.count != 0;
    if (search->leak.count && search->visit)
        search->visit(search->tw, &search->leak, search->data);
    search->leak = (tw_leak){0};
}

static void search_tombstones(struct search *search, const struct type *type)
{
    const struct store *store = &search->tw->world->store;

    for (size_t i = 0; i < store->tables.count; i++) {
        const struct table *table = store->tables.items[i];

        if (!table->is_tombstone || !table_column(table, type))
            continue;
        for (size_t row = 0; row < table->count; row++)
            meet(search, table->entities[row], table->entities[row]);
    }
    conclude(search, TW_LEAK_TOMBSTONES, type->layout.name);
}

static void search_value(struct search *search, tw_entity holder, const tw_field *field,
                         const char *value)
{
    for (size_t at = 0; at < field->bytes; at += sizeof(tw_entity)) {
        tw_entity handle;

        memcpy(&handle, value + field->offset + at, sizeof handle);
        if (!tw_is_null(handle) && !store_is_alive(&search->tw->world->store, handle))
            meet(search, holder, handle);
    }
}

static void search_column(struct search *search, const struct table *table,
                          const struct column *column, const tw_field *field)
{
    const struct type *type = column->type;

    for (uint32_t row = 0; row < table->count; row++) {
        size_t count = 0;
        const char *items = column_items(column, row, &count);

        for (size_t i = 0; i < count; i++)
            search_value(search, table->entities[row], field, items + i * type->layout.bytes);
    }
}

/* What a tombstone holds goes with it, so only the living count. */
static void search_field(struct search *search, const struct type *type, const tw_field *field)
{
    const struct store *store = &search->tw->world->store;
    struct error subject;

    for (size_t i = 0; i < store->tables.count; i++) {
        const struct table *table = store->tables.items[i];
        const struct column *column = table_column(table, type);

        if (column && !table->is_tombstone)
            search_column(search, table, column, field);
    }
    if (type->pool)
        search_column(search, type->pool->table, pool_column(type->pool), field);
    error_set(&subject, TW_OK, "%s.%s", type->layout.name, field->name);
    conclude(search, TW_LEAK_DEAD_HANDLES, subject.message);
}

static void search_store(struct search *search)
{
    const struct types *types = &search->tw->world->store.types;

    for (size_t id = 1; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];

        if (type && (type->flags & TW_CLEANUP))
            search_tombstones(search, type);
        for (size_t i = 0; type && i < type->layout.field_count; i++) {
            if (type->layout.fields[i].kind == TW_ENTITY)
                search_field(search, type, &type->layout.fields[i]);
        }
    }
}

void leak_ages_update(struct leak_ages *ages, tw_world *world)
{
    tw_context *tw = tw_world_context(world);
    const uint64_t done = tw_step_number(tw) + 1;
    struct search search = {
        .tw = tw, .ages = &ages->first_seen, .renewed = &ages->spare, .now = done};

    if (++ages->steps > LINGERING_STEPS && ages->steps % STEPS_BETWEEN_LOOKS)
        return;
    map_clear(&ages->spare);
    search_store(&search);
    if (search.failed)
        report_no_memory(world);
    *ages = (struct leak_ages){ages->spare, ages->first_seen, ages->steps};
}

uint64_t leak_ages_lingering(const struct leak_ages *ages)
{
    return larger(smaller(ages->steps / 2, LINGERING_STEPS), LEAST_LINGERING_STEPS);
}

void leak_ages_free(struct leak_ages *ages)
{
    map_free(&ages->first_seen);
    map_free(&ages->spare);
}

size_t leaks_visit(const struct leak_ages *ages, tw_context *tw, uint64_t steps, tw_leak_fn *visit,
                   void *data)
{
    const struct authors *authors = &tw->world->authors;
    struct search search = {.tw = tw,
                            .ages = ages ? &ages->first_seen : NULL,
                            .now = tw_step_number(tw),
                            .least_age = steps,
                            .visit = visit,
                            .data = data};

    search_store(&search);
    for (size_t i = 0; i < authors->all.count; i++) {
        const struct author *author = authors->all.items[i];

        search.leak.count = author->root == author ? author->dropped : 0;
        conclude(&search, TW_LEAK_DROPPED, author->name);
    }
    return search.leak_count;
}

void leak_log(tw_context *tw, const tw_leak *leak, void *data)
{
    const struct store *store = &tw->world->store;
    const char *ending = leak->count == 1 ? "" : "s";
    struct error line;

    error_set(&line, TW_OK, "leak: %" PRIu64 " ", leak->count);
    if (leak->kind == TW_LEAK_DROPPED) {
        error_append(&line, "command%s on dead handles dropped, queued by \"%s\"", ending,
                     leak->subject);
    } else if (leak->kind == TW_LEAK_TOMBSTONES) {
        error_append(&line, "tombstone%s kept by cleanup component %s, such as ", ending,
                     leak->subject);
    } else {
        error_append(&line, "dead handle%s in %s; ", ending, leak->subject);
        describe_entity(&line, store, leak->entity);
        error_append(&line, " holds ");
    }
    if (!tw_is_null(leak->dead)) {
        describe_entity(&line, store, leak->dead);
        journal_explain(data, leak->dead, &line);
    }
    log_line(&tw->world->logger, TW_WARNING, NULL, "%s", line.message);
}
