#include "model/compare.h"

#include <string.h>

static const entity *const entities = model.state.entities;

static uint32_t set_of(const tw_archetype *archetype)
{
    tw_id ids[COMPONENTS];
    const size_t count = archetype ? tw_archetype_ids(archetype, ids, COMPONENTS) : 0;
    uint32_t set = 0;

    require(count <= COMPONENTS, "an archetype of %zu components", count);
    for (size_t i = 0; i < count; i++) {
        const char *name = tw_type_by_id(host, ids[i])->name;

        for (component what = 0; what < COMPONENTS; what++) {
            if (name[0] == types[what]->name[0] && strcmp(name, types[what]->name) == 0)
                set |= BIT(what);
        }
    }
    return set;
}

static void compare_value(int who, component what, const void *value, const contents *expected)
{
    const int32_t number = subject_number(what, value);

    require(number == expected->values[what], "%s of entity %d is %d, not %d", types[what]->name,
            who, number, expected->values[what]);
}

static void compare_items(int who, const void *items, size_t count, const contents *expected)
{
    require(count == expected->item_count &&
                (count == 0 || memcmp(items, expected->items, count * sizeof(int32_t)) == 0),
            "the %zu items of entity %d are not the %zu expected", count, who,
            expected->item_count);
}

static void compare_contents(int who)
{
    const tw_entity handle = entities[who].handle;
    const contents *now = &entities[who].now;

    for (component what = 0; what < COMPONENTS; what++) {
        const bool has = now->has & BIT(what);

        require(tw_has_type(host, handle, types[what]) == has, "entity %d should %s %s", who,
                has ? "have" : "lack", types[what]->name);
        if (has && WITH_VALUE & BIT(what))
            compare_value(who, what, tw_get_type(host, handle, types[what]), now);
        if (has && ENABLEABLE & BIT(what))
            require(tw_enabled_type(host, handle, types[what]) == !(now->off & BIT(what)),
                    "the switch of %s on entity %d", types[what]->name, who);
    }
    if (now->has & BIT(ITEMS)) {
        size_t count;
        const void *items = tw_buffer_type(host, handle, types[ITEMS], &count);

        compare_items(who, items, count, now);
    }
}

static void compare_family(int who)
{
    int children = 0;
    unsigned last = 0;

    for (int other = 0; other < model.state.entity_count; other++)
        children += entities[other].parent == who;
    for (tw_entity handle = tw_first_child(host, entities[who].handle); !tw_is_null(handle);
         handle = tw_next_sibling(host, handle)) {
        const int child = reference_find(handle);

        require(child != NOBODY && entities[child].parent == who &&
                    entities[child].adopted_at > last,
                "entity %d is out of place among the children of %d", child, who);
        last = entities[child].adopted_at;
        children--;
    }
    require(children == 0, "entity %d misses %d children", who, children);
}

static void compare_name(int name)
{
    tw_entity holders[MAX_ENTITIES];
    const size_t count = tw_find_named(host, names[name], holders, MAX_ENTITIES);
    size_t expected = 0;
    unsigned last = 0;
    int oldest = NOBODY;

    for (size_t i = 0; i < count; i++) {
        const int who = reference_find(holders[i]);

        require(who != NOBODY && entities[who].name == name && entities[who].named_at > last,
                "entity %d is out of place among those named \"%s\"", who, names[name]);
        last = entities[who].named_at;
    }
    for (int who = 0; who < model.state.entity_count; who++) {
        expected += entities[who].name == name;
        if (entities[who].name == name &&
            (oldest == NOBODY || entities[who].named_at < entities[oldest].named_at))
            oldest = who;
    }
    require(count == expected, "%zu entities should be named \"%s\"", expected, names[name]);
    require(reference_find(tw_find(host, names[name])) == oldest, "\"%s\" should find entity %d",
            names[name], oldest);
}

static void compare_name_and_parent(int who)
{
    const entity *it = &entities[who];
    const int parent = reference_alive(who) ? it->parent : it->last_parent;
    const int name = reference_alive(who) ? it->name : it->last_name;
    const char *text = tw_name(host, it->handle);

    require(name == NOBODY ? !text : text && strcmp(text, names[name]) == 0,
            "the name of entity %d", who);
    require(reference_find(tw_parent(host, it->handle)) == parent,
            "the parent of entity %d should be %d", who, parent);
}

void compare_entities(void)
{
    size_t living = 0;

    for (int who = 0; who < model.state.entity_count; who++) {
        const entity *it = &entities[who];

        require(tw_exists(host, it->handle) == it->exists &&
                    tw_alive(host, it->handle) == reference_alive(who),
                "entity %d should have exists %d, alive %d", who, it->exists, reference_alive(who));
        require(tw_submitted(host, it->handle) == (reference_alive(who) && it->submitted),
                "entity %d should have submitted %d", who, it->submitted);
        compare_name_and_parent(who);
        if (!it->exists)
            continue;
        living +=
            who != GLOBAL && it->submitted && reference_alive(who) && !(it->now.has & BIT(GHOST));
        compare_contents(who);
        compare_family(who);
    }
    require(tw_entity_count(host) == living, "the count of entities should be %zu", living);
    for (int name = 0; name < NAMES; name++)
        compare_name(name);
}

static uint32_t positive_terms(const scope *terms)
{
    return terms->required | terms->optional | terms->alternatives;
}

/* The batch must show the components in `readable` if they are in `present`, and else null. */
static void compare_row(const tw_batch *batch, size_t row, int who, uint32_t readable,
                        uint32_t present, const contents *expected)
{
    for (component what = 0; what < COMPONENTS; what++) {
        const bool has = present & BIT(what);

        if (!(readable & BIT(what)))
            continue;
        require(tw_batch_has_type(batch, types[what]) == has, "the batch of entity %d should %s %s",
                who, has ? "have" : "lack", types[what]->name);
        if (WITH_VALUE & BIT(what)) {
            const char *column = tw_read_type(batch, types[what]);

            require(!column == !has, "the column of %s for entity %d", types[what]->name, who);
            if (has)
                compare_value(who, what, column + row * types[what]->bytes, expected);
        }
    }
    if (readable & present & BIT(ITEMS)) {
        size_t count;
        const void *items = tw_read_buffer_type(batch, row, types[ITEMS], &count);

        compare_items(who, items, count, expected);
    }
}

void compare_query(const scope *terms)
{
    tw_query *query = tw_query_new(host, terms->text);
    bool visited[MAX_ENTITIES] = {false};
    size_t count = 0;

    require(query, "%s", tw_error(host));
    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch)) {
        require(batch->count > 0, "\"%s\" gave an empty batch", terms->text);
        for (size_t row = 0; row < batch->count; row++, count++) {
            const int who = reference_find(batch->entities[row]);

            require(who != NOBODY && !visited[who], "\"%s\" gave a stray row", terms->text);
            visited[who] = true;
            compare_row(batch, row, who, positive_terms(terms),
                        entities[who].now.has & ~entities[who].now.off, &entities[who].now);
        }
    }
    for (int who = 0; who < model.state.entity_count; who++)
        require(visited[who] == reference_sees(terms, who), "\"%s\" is wrong about entity %d",
                terms->text, who);
    require(tw_count(host, query) == count, "\"%s\" counts other than it iterates", terms->text);
    tw_query_free(host, query);
}

static uint64_t diff_bits(const scope *terms, uint32_t set)
{
    uint64_t bits = 0;

    for (int i = 0; i < terms->named_count; i++) {
        if (set & BIT(terms->named[i]))
            bits |= (uint64_t)1 << i;
    }
    return bits;
}

static void compare_change(const tw_batch *batch, const scope *terms, int who,
                           const transition *change)
{
    require(change->causes & BIT(batch->cause), "cause %d for entity %d", batch->cause, who);
    require(!batch->before == !change->was_there &&
                set_of(batch->before) == (change->before & ~model.sparse),
            "the old archetype of entity %d", who);
    require(!batch->after == !change->is_there &&
                set_of(batch->after) == (change->after & ~model.sparse),
            "the new archetype of entity %d", who);
    require(batch->arrived == diff_bits(terms, change->after & ~change->before) &&
                batch->left == diff_bits(terms, change->before & ~change->after),
            "the diff of entity %d in \"%s\"", who, terms->text);
}

void compare_batch(const tw_batch *batch, const watcher *to, transition *due,
                   bool shows_live_values)
{
    const uint32_t readable =
        to->monitor == NOBODY ? ((BIT(COMPONENTS) - 1) & ~model.sparse) | positive_terms(&to->scope)
                              : positive_terms(&to->scope);

    require(batch->count > 0, "an empty batch for \"%s\"", to->scope.text);
    for (size_t row = 0; row < batch->count; row++) {
        const int who = reference_find(batch->entities[row]);

        narrate("  watcher %td is told of %d", to - model.watchers, who);
        require(who != NOBODY && due[who].due, "watcher %td of \"%s\" should not hear of entity %d",
                to - model.watchers, to->scope.text, who);

        const contents *expected = shows_live_values ? &entities[who].now : &due[who].shown;

        compare_name_and_parent(who);
        compare_change(batch, &to->scope, who, &due[who]);
        compare_row(batch, row, who, readable, expected->has, expected);
        due[who].due = false;
    }
}

void compare_releases(void)
{
    long given = 0;
    long defaults = 0;

    for (int who = 0; who < model.state.entity_count; who++) {
        for (component what = 0; what < COMPONENTS; what++) {
            if (entities[who].now.has & RELEASED & BIT(what))
                ++*(entities[who].now.values[what] != 0 ? &given : &defaults);
        }
    }
    require(subject_unreleased() == given && subject_unreleased_defaults() == defaults,
            "%ld given and %ld default values are unreleased, not %ld and %ld",
            subject_unreleased(), subject_unreleased_defaults(), given, defaults);
}

uint64_t row_order(void)
{
    tw_entity rows[MAX_ENTITIES];
    const size_t count = tw_find_all(host, "?Destroyed", rows, MAX_ENTITIES);
    uint64_t digest = count;

    for (size_t i = 0; i < count; i++)
        digest = (digest * 1000003 + rows[i].index) * 1000003 + rows[i].generation;
    return digest;
}
