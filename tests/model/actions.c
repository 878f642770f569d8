#include "model/actions.h"
#include "model/compare.h"

#include <stdio.h>
#include <string.h>

enum { MAX_TARGETS = 8, MAX_PARTS = 4, BIG_SPAWN = 70, FAVOURITES = 5 };

/* The entities of a command, and the form of the call that names them. */
typedef struct {
    enum { SINGLE, ARRAY, QUERY } form;
    size_t count;
    int who[MAX_ENTITIES];
    tw_entity handles[MAX_ENTITIES];
    tw_query *query;
} targets;

static entity *const entities = model.state.entities;
static uint64_t random_state;
static int32_t last_number;
static component favourites[FAVOURITES];
static bool crowded;

int draw(int limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (int)((random_state >> 33) % (uint64_t)limit);
}

void actions_reset(unsigned long seed)
{
    random_state = seed * 0x9e3779b97f4a7c15U;
    last_number = 100;
    crowded = draw(25) == 0;
    for (int i = 0; i < FAVOURITES; i++)
        favourites[i] = (component)draw(DESTROYED);
    /* What owns memory has the most ways to go wrong. */
    if (draw(2))
        favourites[0] = draw(2) ? ITEMS : OWNED;
}

/* Mostly from a few, so that commands collide and scopes match. */
static component draw_component(void)
{
    return draw(5) ? favourites[draw(FAVOURITES)] : (component)draw(DESTROYED);
}

static component draw_from(uint32_t set)
{
    component what = draw_component();

    while (!(set & BIT(what)))
        what = draw_component();
    return what;
}

/* Mostly one that exists, and often the newest. */
static int draw_entity(void)
{
    int who = draw(4) ? draw(model.state.entity_count) : model.state.entity_count - 1;

    for (int tries = 0; tries < 2 && (who == GLOBAL || !entities[who].exists); tries++)
        who = draw(model.state.entity_count);
    return who;
}

static int draw_holder(component what)
{
    int who = draw_entity();

    for (int tries = 0; tries < 5 && !(entities[who].now.has & BIT(what)); tries++)
        who = draw_entity();
    return who;
}

static void add_term(scope *terms, uint32_t *set, const char *prefix)
{
    const component what = draw(8) ? draw_component() : DESTROYED;
    const size_t used = strlen(terms->text);

    for (int i = 0; i < terms->named_count; i++) {
        if (terms->named[i] == what)
            return;
    }
    *set |= BIT(what);
    terms->named[terms->named_count++] = what;
    snprintf(terms->text + used, sizeof terms->text - used, "%s%s%s",
             used > 0 && prefix[0] != ' ' ? ", " : "", prefix, types[what]->name);
}

void draw_scope(scope *terms, bool may_be_exact)
{
    *terms = (scope){.exact = may_be_exact && draw(8) == 0};
    if (!terms->exact && draw(4) == 0) {
        add_term(terms, &terms->alternatives, "");
        add_term(terms, &terms->alternatives, " | ");
    }
    for (int left = draw(3) + terms->exact; left > 0; left--) {
        const int kind = terms->exact ? 0 : draw(4);

        if (kind < 2)
            add_term(terms, &terms->required, "");
        else if (kind == 2)
            add_term(terms, &terms->excluded, "!");
        else
            add_term(terms, &terms->optional, "?");
    }
}

static void draw_targets(targets *chosen)
{
    const int choice = draw(8);
    scope terms;

    chosen->form = choice < 5 ? SINGLE : choice < 7 ? ARRAY : QUERY;
    chosen->query = NULL;
    chosen->count = 0;
    if (chosen->form == QUERY) {
        draw_scope(&terms, false);
        narrate("for all \"%s\":", terms.text);
        chosen->query = tw_query_new(host, terms.text);
        for (int who = 0; who < model.state.entity_count; who++) {
            if (reference_sees(&terms, who))
                chosen->who[chosen->count++] = who;
        }
    } else {
        for (int left = chosen->form == SINGLE ? 1 : draw(MAX_TARGETS); left > 0; left--)
            chosen->who[chosen->count++] = draw_entity();
    }
    for (size_t i = 0; i < chosen->count; i++)
        chosen->handles[i] = entities[chosen->who[i]].handle;
}

static bool has_room(size_t count)
{
    return (size_t)model.state.entity_count + count <= MAX_ENTITIES;
}

static int note_spawn(tw_entity handle)
{
    require(!tw_is_null(handle) && reference_find(handle) == NOBODY,
            "a spawn gave handle %u:%u; %s", handle.index, handle.generation, tw_error(host));
    narrate("spawn %d", model.state.entity_count);
    return reference_spawn(handle);
}

tw_entity act_spawn_bare(void)
{
    return has_room(1) ? entities[note_spawn(tw_spawn(host))].handle : tw_null();
}

/* Fills `values` with `count` consecutive numbers and returns the first, or zero for no values. */
static int32_t draw_values(component what, int32_t *values, size_t count)
{
    const int32_t first = last_number + 1;

    if (!(WITH_VALUE & BIT(what)) || draw(4) == 0)
        return 0;
    for (size_t i = 0; i < count; i++)
        subject_value(what, ++last_number, values, i);
    return first;
}

static void act_spawn(void)
{
    const size_t count = draw(3) ? 1 : (size_t)draw(crowded ? BIG_SPAWN : MAX_TARGETS);
    int32_t values[MAX_PARTS][BIG_SPAWN * MAX_VALUE_WORDS];
    int32_t first[COMPONENTS];
    tw_entity handles[BIG_SPAWN];
    tw_part parts[MAX_PARTS];
    size_t part_count = 0;
    uint32_t set = 0;

    if (!has_room(count))
        return;
    for (int left = draw(MAX_PARTS + 1); left > 0; left--) {
        const component what = draw_component();

        if (set & (PARTITION & BIT(what) ? PARTITION : BIT(what)))
            continue;
        set |= BIT(what);
        first[what] = draw_values(what, values[part_count], count);
        parts[part_count] = (tw_part){types[what], first[what] ? values[part_count] : NULL};
        part_count++;
    }
    if (count == 1)
        handles[0] = tw_spawn_parts(host, parts, part_count, TW_HERE);
    else
        tw_spawn_many_parts(host, count, handles, parts, part_count, TW_HERE);
    for (size_t i = 0; i < count; i++) {
        const int who = note_spawn(handles[i]);

        for (component what = 0; what < COMPONENTS; what++) {
            if (!(set & BIT(what)))
                continue;
            reference_give(who, what, first[what] ? first[what] + (int32_t)i : 0);
            narrate("    with %s %d", types[what]->name, entities[who].now.values[what]);
        }
    }
}

static void act_destroy(void)
{
    targets chosen;
    size_t expected = 0;
    size_t first_requests;

    draw_targets(&chosen);
    for (size_t i = 0; i < chosen.count; i++) {
        narrate("destroy %d", chosen.who[i]);
        expected += reference_destroy(chosen.who[i], TW_CAUSE_DESTROY);
    }
    if (chosen.form == SINGLE)
        first_requests = tw_destroy(host, chosen.handles[0]);
    else if (chosen.form == ARRAY)
        first_requests = tw_destroy_many(host, chosen.handles, chosen.count);
    else
        first_requests = tw_destroy_all(host, chosen.query);
    require(first_requests == expected, "%zu first requests to destroy, not %zu", first_requests,
            expected);
    tw_query_free(host, chosen.query);
}

static void act_add(void)
{
    const component what = draw_component();
    int32_t values[MAX_TARGETS * MAX_VALUE_WORDS];
    int32_t first = 0;
    targets chosen;

    draw_targets(&chosen);
    if (chosen.form != QUERY || !(RELEASED & BIT(what)))
        first = draw_values(what, values, chosen.form == QUERY ? 1 : chosen.count);
    for (size_t i = 0; i < chosen.count; i++) {
        const int32_t value = first && chosen.form == ARRAY ? first + (int32_t)i : first;

        narrate("add %s %d to %d", types[what]->name, value, chosen.who[i]);
        reference_queue((command){ADD, chosen.who[i], what, value});
    }
    if (chosen.form == SINGLE)
        tw_add_type(host, chosen.handles[0], types[what], first ? values : NULL, TW_HERE);
    else if (chosen.form == ARRAY)
        tw_add_to_entities(host, chosen.handles, chosen.count, types[what], first ? values : NULL,
                           TW_HERE);
    else
        tw_add_to_matches(host, chosen.query, types[what], first ? values : NULL, TW_HERE);
    tw_query_free(host, chosen.query);
}

static void act_remove(void)
{
    const component what = draw_component();
    targets chosen;

    draw_targets(&chosen);
    for (size_t i = 0; i < chosen.count; i++) {
        narrate("remove %s from %d", types[what]->name, chosen.who[i]);
        reference_queue((command){REMOVE, chosen.who[i], what, 0});
    }
    if (chosen.form == SINGLE)
        tw_remove_type(host, chosen.handles[0], types[what], TW_HERE);
    else if (chosen.form == ARRAY)
        tw_remove_from_entities(host, chosen.handles, chosen.count, types[what], TW_HERE);
    else
        tw_remove_from_matches(host, chosen.query, types[what], TW_HERE);
    tw_query_free(host, chosen.query);
}

static void edit_queued(int who, component what)
{
    int32_t *expected = reference_edit_queued(who, what);
    int32_t *value = tw_edit_queued_type(host, entities[who].handle, types[what], TW_HERE);

    narrate("edit the queued %s of %d", types[what]->name, who);
    require(!value == !expected, "a queued value is %s", value ? "there" : "missing");
    if (!value)
        return;
    require(subject_number(what, value) == *expected, "a queued value is not %d", *expected);
    subject_value(what, *expected = ++last_number, value, 0);
}

static void act_edit_queued(void)
{
    const component what = draw_from(WITH_VALUE & ~RELEASED);
    const int count = model.state.command_count;

    edit_queued(count ? model.state.commands[draw(count)].entity : draw_entity(), what);
}

/* Several words on one component of one entity, which single draws seldom produce. */
static void act_dither(void)
{
    const component what = draw_component();
    const int who = draw_entity();

    for (int left = 2 + draw(3); left > 0; left--) {
        int32_t value[MAX_VALUE_WORDS];
        const bool adds = draw(3);
        const int32_t number = adds && draw(2) ? draw_values(what, value, 1) : 0;

        narrate("%s %s %d on %d", adds ? "add" : "remove", types[what]->name, number, who);
        reference_queue((command){adds ? ADD : REMOVE, who, what, number});
        if (adds)
            tw_add_type(host, entities[who].handle, types[what], number ? value : NULL, TW_HERE);
        else
            tw_remove_type(host, entities[who].handle, types[what], TW_HERE);
        if ((WITH_VALUE & ~RELEASED & BIT(what)) && draw(4) == 0)
            edit_queued(who, what);
    }
}

void act_set_on(int who, component what)
{
    const bool has = entities[who].now.has & BIT(what);
    int32_t value[MAX_VALUE_WORDS];

    subject_value(what, ++last_number, value, 0);
    narrate("set %s %d on %d", types[what]->name, last_number, who);
    require(tw_set_type(host, entities[who].handle, types[what], value) == has,
            "the result of a set");
    if (has)
        reference_give(who, what, last_number);
    else
        subject_take_back(what, value);
}

static void act_set(void)
{
    const component what = draw_from(WITH_VALUE);

    act_set_on(draw_holder(what), what);
}

static void act_toggle(void)
{
    const component what = draw_from(ENABLEABLE);
    const int who = draw_holder(what);
    contents *now = &entities[who].now;
    const uint32_t bit = now->has & BIT(what);
    const bool on = draw(3) == 0;

    narrate("switch %s of %d to %d", types[what]->name, who, on);
    require(tw_enable_type(host, entities[who].handle, types[what], on) == (bit != 0),
            "the result of a switch");
    now->off = on ? now->off & ~bit : now->off | bit;
}

static void act_on_buffer(void)
{
    const int who = draw_holder(ITEMS);
    contents *now = &entities[who].now;
    const bool appends = now->item_count < MAX_ITEMS && draw(3);
    const size_t count = appends ? now->item_count + 1 : (size_t)draw(MAX_ITEMS + 1);
    const int32_t item = appends ? ++last_number : 0;
    const bool done = appends
                          ? tw_append_type(host, entities[who].handle, types[ITEMS], &item, 1)
                          : tw_resize_buffer_type(host, entities[who].handle, types[ITEMS], count);

    narrate("give %d a buffer of %zu", who, count);
    require(done == ((now->has & BIT(ITEMS)) != 0), "the result of a change to a buffer");
    while (now->item_count < count)
        now->items[now->item_count++] = item;
    now->item_count = count;
}

void act_rewrite_buffers(void)
{
    narrate("rewrite the buffers");
    for (int who = 0; who < model.state.entity_count; who++) {
        size_t count;
        int32_t *items = tw_edit_buffer_type(host, entities[who].handle, types[ITEMS], &count);

        if (count > 0)
            items[0] = entities[who].now.items[0] = ++last_number;
    }
}

static void act_name(void)
{
    const int who = draw_entity();
    const int name = draw(NAMES + 1) - 1;

    if (!reference_alive(who))
        return;
    narrate("name %d %d", who, name);
    require(tw_set_name(host, entities[who].handle, name == NOBODY ? NULL : names[name]) == TW_OK,
            "%s", tw_error(host));
    reference_name(who, name);
}

static void act_adopt(void)
{
    const int child = draw_entity();
    const int parent = draw(6) ? draw_entity() : NOBODY;

    if (child == GLOBAL || parent == GLOBAL)
        return;
    narrate("give %d the parent %d", child, parent);
    tw_set_parent(host, entities[child].handle,
                  parent == NOBODY ? tw_null() : entities[parent].handle);
    reference_queue((command){ADOPT, child, parent, 0});
}

static void act_post(void)
{
    const post ping = {draw(2) ? draw_entity() : NOBODY, ++last_number};

    if (model.state.post_count == MAX_POSTS)
        return;
    narrate("post %d to %d", ping.value, ping.target);
    tw_post_to(host, ping.target == NOBODY ? tw_null() : entities[ping.target].handle, Ping,
               &(Ping){ping.value});
    model.state.posts[model.state.post_count++] = ping;
}

static void act_query(void)
{
    scope terms;

    draw_scope(&terms, false);
    compare_query(&terms);
}

void act_on_entities(void)
{
    static void (*const actions[])(void) = {
        act_spawn,  act_spawn,  act_spawn, act_spawn, act_destroy, act_destroy,    act_add,
        act_add,    act_add,    act_add,   act_add,   act_remove,  act_remove,     act_remove,
        act_remove, act_dither, act_set,   act_set,   act_toggle,  act_on_buffer,  act_on_buffer,
        act_name,   act_adopt,  act_adopt, act_post,  act_query,   act_edit_queued};

    actions[draw(sizeof actions / sizeof *actions)]();
}

static void act_clone(void)
{
    const int original = draw_entity();
    const size_t count = 1 + (size_t)draw(3);
    tw_entity handles[3];

    if (!has_room(count))
        return;
    narrate("clone %d", original);
    if (tw_clone_many(host, entities[original].handle, count, handles) != TW_OK) {
        require(original == GLOBAL || !reference_alive(original), "%s", tw_error(host));
        return;
    }
    require(original != GLOBAL && reference_alive(original), "entity %d was cloned", original);
    for (size_t i = 0; i < count; i++) {
        const int who = note_spawn(handles[i]);

        entities[who].now = entities[original].now;
        entities[who].now.has &= ~(CLEANUP | BIT(GHOST));
        reference_queue((command){ADOPT, who, entities[original].parent, 0});
    }
}

/* The child that arrived next after the time `after`, or NOBODY. */
static int next_child(int parent, unsigned after)
{
    int next = NOBODY;

    for (int who = 0; who < model.state.entity_count; who++) {
        if (entities[who].parent == parent && entities[who].adopted_at > after &&
            (next == NOBODY || entities[who].adopted_at < entities[next].adopted_at))
            next = who;
    }
    return next;
}

/* The size of a tree whose descendants can each be found by a path; too many for any other. */
static size_t size_if_named(int root)
{
    size_t size = 1;
    unsigned taken = 0;

    for (int child = next_child(root, 0); child != NOBODY;
         child = next_child(root, entities[child].adopted_at)) {
        if (entities[child].name == NOBODY || (taken & BIT(entities[child].name)))
            return MAX_ENTITIES;
        taken |= BIT(entities[child].name);
        size += size_if_named(child);
    }
    return size;
}

static void note_copied_tree(int original, tw_entity handle, int parent)
{
    require(tw_alive(host, handle), "entity %d has no copy", original);

    const int who = note_spawn(handle);
    entities[who].now = entities[original].now;
    entities[who].now.has &= ~(CLEANUP | BIT(GHOST));
    reference_queue((command){ADOPT, who, parent, 0});
    if (parent != entities[original].parent)
        reference_name(who, entities[original].name);
    for (int child = next_child(original, 0); child != NOBODY;
         child = next_child(original, entities[child].adopted_at)) {
        note_copied_tree(child, tw_find_child(host, handle, names[entities[child].name]), who);
    }
}

static void act_clone_tree(void)
{
    const int root = draw_entity();

    if (root == GLOBAL || !reference_alive(root) || !entities[root].submitted ||
        !has_room(size_if_named(root)))
        return;
    narrate("clone the tree of %d", root);
    note_copied_tree(root, tw_clone_tree(host, entities[root].handle), entities[root].parent);
}

static const char scene_text[] =
    "{\"prefabs\": {\"fry\": {\"tags\": [\"Hungry\"], \"components\": {\"Small\": {\"n\": 11},"
    "                       \"Items\": [{\"n\": 12}, {\"n\": 13}]}},"
    "             \"brood\": {\"children\": {\"reed\": {\"prefab\": \"fry\"}}}},"
    " \"entities\": {\"pike\": {\"tags\": [\"Lease\"], \"components\": {\"Large\": {}}},"
    "              \"carp\": {\"prefab\": \"fry\", \"parent\": \"pike\", \"off\": [\"Light\"],"
    "                       \"components\": {\"Light\": {\"n\": 14}}}}}";

static int note_fry(tw_entity handle)
{
    const int who = note_spawn(handle);

    entities[who].now = (contents){.has = BIT(HUNGRY) | BIT(SMALL) | BIT(ITEMS),
                                   .values[SMALL] = 11,
                                   .items = {12, 13},
                                   .item_count = 2};
    return who;
}

static void act_load(void)
{
    const int scene = model.state.scene_count;
    tw_entity handles[2];

    if (scene == MAX_SCENES || !has_room(2))
        return;
    narrate("load scene %d", scene);
    require(tw_load_scene_text(host, "pond", scene_text, sizeof scene_text - 1,
                               &model.state.scenes[scene]) == TW_OK,
            "%s", tw_error(host));
    require(tw_scene_entities(host, model.state.scenes[scene], handles, 2) == 2,
            "the size of a scene");
    model.state.scene_count++;

    const int pike = note_spawn(handles[0]);
    const int carp = note_fry(handles[1]);

    reference_give(pike, LEASE, 0);
    reference_give(pike, LARGE, 0);
    reference_give(carp, LIGHT, 14);
    reference_name(pike, 0);
    reference_name(carp, 1);
    reference_queue((command){ADOPT, carp, pike, 0});
    entities[carp].now.off = BIT(LIGHT);
    entities[pike].scene = entities[carp].scene = scene;
}

static void act_unload(void)
{
    const int scene = draw(MAX_SCENES);

    if (model.state.scenes[scene].id == 0)
        return;
    narrate("unload scene %d", scene);
    require(tw_unload_scene(host, model.state.scenes[scene]) == TW_OK, "%s", tw_error(host));
    model.state.scenes[scene].id = 0;
    for (int who = 0; who < model.state.entity_count; who++) {
        if (entities[who].scene == scene)
            reference_destroy(who, TW_CAUSE_UNLOAD);
    }
}

static void act_instantiate(void)
{
    size_t loaded = 0;

    for (int scene = 0; scene < MAX_SCENES; scene++)
        loaded += model.state.scenes[scene].id != 0;
    require(tw_loaded_scenes(host, NULL, 0) == loaded && tw_has_prefab(host, "fry") == (loaded > 0),
            "%zu scenes should be loaded", loaded);
    if (loaded > 0 && has_room(1))
        note_fry(tw_instantiate(host, "fry"));
}

static void act_give_tree_to_scene(void)
{
    const int scene = draw(MAX_SCENES);

    if (model.state.scenes[scene].id == 0 || !has_room(2))
        return;
    narrate("give a brood to scene %d", scene);

    const tw_entity handle = tw_instantiate(host, "brood");
    const int brood = note_spawn(handle);
    const int reed = note_fry(tw_find_child(host, handle, "reed"));
    reference_name(reed, 2);
    reference_queue((command){ADOPT, reed, brood, 0});
    require(tw_add_to_scene(host, model.state.scenes[scene], handle) == TW_OK, "%s",
            tw_error(host));
    entities[brood].scene = scene;
}

void act_on_scenes(void)
{
    static void (*const actions[])(void) = {
        act_clone,  act_clone,       act_load,       act_unload,
        act_unload, act_instantiate, act_clone_tree, act_give_tree_to_scene};

    actions[draw(sizeof actions / sizeof *actions)]();
}
