#include "scene/reader.h"

#include "base/text.h"
#include "scene/entry_reader.h"
#include "scene/references.h"
#include "scene/scenes.h"

enum { MAX_SCENE_CHILDREN = 1000000, SHOWN_CYCLE = 8 };
enum progress { UNSEEN, ON_THE_WAY, DONE };

#define NONE SIZE_MAX

struct prefab_note {
    json_t *json;
    size_t next_need; /* the needs that are left: prefabs of this scene that it names */
    size_t needs_end;
    size_t heir; /* while needs are followed: the prefab that led here, or NONE */
    enum progress progress;
};

/* It reads the shapes of all trees before any value, since a value may refer to any node. */
struct scene_reader {
    struct entry_reader entry; /* first, so that its callbacks can find the rest */
    struct scene_plan *plan;
    struct error *error;
    const struct place *root;
    const struct place *entities_member;
    const struct place *prefabs_member;
    struct references references;
    struct map prefabs;        /* names to numbers in the plan */
    struct prefab_note *notes; /* by prefab */
    ARRAY(size_t) needs;
    ARRAY(size_t) order; /* each prefab after those that it needs */
    size_t children;
    struct tree *tree; /* that is being read */
    uint32_t node;     /* whose values are being read */
    bool is_foreign;   /* another process makes that node, so what it refers to may not be here */
};

/* Prefabs and children take only the first few. */
static const char *const entry_keys[] = {"prefab",   "tags",  "components", "off",
                                         "children", "count", "parent",     "name"};
static const char *const top_keys[] = {"name", "worldEntity", "prefabs", "entities", "$schema"};
enum { PREFAB_KEYS = 5, CHILD_KEYS = 6 };

/* Finds the known key that `key` is, or is nearest to. */
static bool is_known_key(const char *key, const char *const *keys, size_t count,
                         struct suggestion *suggestion)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(key, keys[i]) == 0)
            return true;
    }
    *suggestion = (struct suggestion){.word = key};
    for (size_t i = 0; i < count; i++)
        suggestion_consider(suggestion, keys[i]);
    return false;
}

static tw_status check_keys(struct scene_reader *reader, json_t *object, size_t key_count,
                            const struct place *place)
{
    struct suggestion suggestion;
    const char *key = NULL;
    const json_t *json = NULL;

    if (!json_is_object(object))
        return place_mismatch(place, reader->error, "an object", object);
    json_object_foreach(object, key, json) {
        if (is_known_key(key, entry_keys, key_count, &suggestion))
            continue;
        place_describe(MEMBER(place, key), reader->error, "unknown key \"%s\"", key);
        for (size_t i = 0; !suggestion.best && i < key_count; i++)
            error_append(reader->error, "%s%s", i ? ", " : "; the keys here are ", entry_keys[i]);
        return error_suggest(reader->error, &suggestion);
    }
    return TW_OK;
}

static tw_status check_top_keys(struct scene_reader *reader, json_t *root)
{
    struct suggestion suggestion;
    const char *key = NULL;
    const json_t *json = NULL;

    if (!json_is_object(root))
        return place_mismatch(reader->root, reader->error, "an object with \"entities\"", root);
    json_object_foreach(root, key, json) {
        if (is_known_key(key, top_keys, COUNT_OF(top_keys), &suggestion))
            continue;
        place_describe(MEMBER(reader->root, key), reader->error, "unknown key \"%s\"", key);
        error_suggest(reader->error, &suggestion);
        /* To go on would be to run an empty world. */
        if (suggestion.best && strcmp(suggestion.best, reader->entities_member->key) == 0 &&
            !json_object_get(root, reader->entities_member->key))
            return TW_BAD_INPUT;
        entry_warn(&reader->entry, "ignored");
    }
    return TW_OK;
}

/* Reads the text at a place in `object`; null if it is absent or null. */
static tw_status read_name(struct scene_reader *reader, const json_t *object,
                           const struct place *place, const char **name)
{
    const json_t *json = json_object_get(object, place->key);

    *name = json_string_value(json);
    if (json && !json_is_null(json) && !*name)
        return place_mismatch(place, reader->error, "a name", json);
    return TW_OK;
}

static tw_status read_reference(struct value_reader *values, const char *name,
                                const struct place *place, tw_entity *reference)
{
    struct scene_reader *reader = (struct scene_reader *)values;

    *reference = tw_null();
    if (reader->is_foreign)
        return TW_OK;
    return references_find(&reader->references, reader->tree, reader->node, name, place, reference,
                           reader->error);
}

static bool number_name(struct map *numbers, const char *name, size_t number)
{
    struct map_entry *entry = map_insert_text(numbers, name);

    if (entry)
        entry->number = number;
    return entry != NULL;
}

static const char *prefab_name_at(const struct scene_reader *reader, size_t prefab)
{
    return tree_at(&reader->plan->prefabs.items[prefab], 0)->name;
}

static tw_status refuse_prefab(struct scene_reader *reader, const char *name,
                               const struct place *place)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < reader->plan->prefabs.count; i++)
        suggestion_consider(&suggestion, prefab_name_at(reader, i));
    scene_list_suggest_prefab(scenes_of(reader->entry.world), &suggestion);
    place_describe(place, reader->error, "unknown prefab \"%s\"", name);
    return error_suggest(reader->error, &suggestion);
}

/* Finds the prefab that the object names, of this scene or else of an earlier one; or null. */
static tw_status find_base(struct scene_reader *reader, const json_t *object,
                           const struct place *place, const struct tree **base)
{
    const char *name = NULL;

    *base = NULL;
    if (read_name(reader, object, place, &name))
        return TW_BAD_INPUT;
    if (!name)
        return TW_OK;

    const struct map_entry *own = map_find_text(&reader->prefabs, name);
    struct prefab *earlier = own ? NULL
                                 : scene_list_prefab_before(scenes_of(reader->entry.world), name,
                                                            reader->plan->loaded_as);
    if (!own && !earlier)
        return refuse_prefab(reader, name, place);
    *base = own ? &reader->plan->prefabs.items[own->number]
                : prefab_tree(earlier, reader->entry.world, reader->error);
    if (*base)
        return TW_OK;
    if (reader->error->status == TW_NO_MEMORY)
        return TW_NO_MEMORY;
    return place_error(place, reader->error, "%s", reader->error->message);
}

/* Checks the nodes from `first` on, which are new children. */
static tw_status check_children(struct scene_reader *reader, size_t first,
                                const struct place *place)
{
    for (size_t i = first; i < reader->tree->nodes.count; i++) {
        if (tree_at(reader->tree, i)->depth > MAX_TREE_DEPTH)
            return place_error(place, reader->error, "children nest at most %d deep",
                               MAX_TREE_DEPTH);
        if (++reader->children > MAX_SCENE_CHILDREN)
            return place_error(place, reader->error,
                               "a scene's entries and prefabs have at most %d children in all",
                               MAX_SCENE_CHILDREN);
    }
    return TW_OK;
}

static tw_status graft_base(struct scene_reader *reader, const json_t *object,
                            const struct place *place)
{
    const size_t first = reader->tree->nodes.count;
    const struct tree *base = NULL;

    if (find_base(reader, object, place, &base))
        return reader->error->status;
    if (base && !tree_graft(reader->tree, base))
        return error_no_memory(reader->error);
    return check_children(reader, first, place);
}

static tw_status read_shape(struct scene_reader *reader, uint32_t node, json_t *object,
                            const struct place *place);

/* A child that the parent has from its prefab is amended. */
static tw_status read_child_shape(struct scene_reader *reader, uint32_t parent, json_t *object,
                                  const struct place *place)
{
    const char *name = place->key;
    const uint32_t inherited = tree_child(reader->tree, parent, name);
    const uint32_t added = (uint32_t)reader->tree->nodes.count;

    if (!tree_is_child_name(name))
        return place_error(place, reader->error,
                           "a child's name is part of paths, so it cannot be empty, be \".\" or "
                           "hold \"/\"");
    if (check_keys(reader, object, CHILD_KEYS, place))
        return TW_BAD_INPUT;
    if (inherited != NO_NODE && json_is_string(json_object_get(object, "prefab")))
        return place_error(MEMBER(place, "prefab"), reader->error,
                           "\"%s\" comes with its parent's prefab, so it cannot name another",
                           name);
    if (inherited == NO_NODE && !tree_add(reader->tree, parent, name))
        return error_no_memory(reader->error);
    if (check_children(reader, added, place))
        return TW_BAD_INPUT;
    return read_shape(reader, inherited == NO_NODE ? added : inherited, object, place);
}

/* Reads the count and the descendants. A node that names a prefab is the last of its tree. */
static tw_status read_shape(struct scene_reader *reader, uint32_t node, json_t *object,
                            const struct place *place)
{
    const struct place *children_place = MEMBER(place, "children");
    const json_t *count = json_object_get(object, "count");
    json_t *children = json_object_get(object, "children");
    const char *name = NULL;
    json_t *json = NULL;

    if ((count && value_read_count(count, MAX_TREE_ENTITIES, &tree_at(reader->tree, node)->count,
                                   MEMBER(place, "count"), reader->error)) ||
        graft_base(reader, object, MEMBER(place, "prefab")))
        return reader->error->status;
    if (children && !json_is_object(children))
        return place_mismatch(children_place, reader->error, "an object that maps names to entries",
                              children);
    json_object_foreach(children, name, json) {
        if (read_child_shape(reader, node, json, MEMBER(children_place, name)))
            return reader->error->status;
    }
    return TW_OK;
}

static tw_status read_values(struct scene_reader *reader, uint32_t node, json_t *object,
                             const struct place *place)
{
    const struct tree *base = NULL;
    const char *name = NULL;
    json_t *json = NULL;

    if (find_base(reader, object, MEMBER(place, "prefab"), &base))
        return reader->error->status;
    if (base && !tree_copy_recipes(reader->tree, node, base))
        return error_no_memory(reader->error);
    reader->node = node;
    if (entry_read(&reader->entry, &tree_at(reader->tree, node)->recipe, object, place))
        return reader->error->status;
    json_object_foreach(json_object_get(object, "children"), name, json) {
        if (read_values(reader, tree_child(reader->tree, node, name), json,
                        MEMBER(MEMBER(place, "children"), name)))
            return reader->error->status;
    }
    return TW_OK;
}

static tw_status check_total(struct scene_reader *reader, uint64_t total, const char *whole,
                             const struct place *place)
{
    if (total <= MAX_TREE_ENTITIES)
        return TW_OK;
    return place_error(place, reader->error,
                       "this makes %llu entities, and the limit for a %s is %d",
                       (unsigned long long)total, whole, MAX_TREE_ENTITIES);
}

static tw_status list_entries(struct scene_reader *reader, json_t *entities)
{
    struct tree *entries = reader->tree = &reader->plan->entries;
    const char *name = NULL;
    json_t *json = NULL;
    uint64_t total = 0;

    if (entities && !json_is_object(entities))
        return place_mismatch(reader->entities_member, reader->error,
                              "an object that maps names to entries", entities);
    json_object_foreach(entities, name, json) {
        const struct place *place = MEMBER(reader->entities_member, name);
        const uint32_t node = (uint32_t)entries->nodes.count;
        const char *own_name = NULL;

        if (!tree_add(entries, NO_NODE, name) ||
            !number_name(&reader->references.roots, name, node))
            return error_no_memory(reader->error);
        if (check_keys(reader, json, COUNT_OF(entry_keys), place) ||
            read_name(reader, json, MEMBER(place, "name"), &own_name) ||
            read_shape(reader, node, json, place))
            return reader->error->status;
        tree_at(entries, node)->entity_name = own_name ? own_name : name;
        total += tree_count(entries, node);
        if (check_total(reader, total, "scene",
                        json_object_get(json, "count") ? MEMBER(place, "count") : place))
            return TW_BAD_INPUT;
    }
    return TW_OK;
}

static tw_status refuse_global_relative(struct scene_reader *reader, const struct place *place)
{
    return place_error(place, reader->error, "the world entity has no parent and no children");
}

static tw_status mark_global(struct scene_reader *reader, const json_t *root)
{
    const struct place *place = MEMBER(reader->root, "worldEntity");
    const char *name = NULL;

    if (read_name(reader, root, place, &name))
        return TW_BAD_INPUT;
    if (!name)
        return TW_OK;

    const struct map_entry *found = map_find_text(&reader->references.roots, name);
    if (!found)
        return references_refuse(&reader->references, name, place, reader->error);

    struct node *entry = tree_at(&reader->plan->entries, found->number);
    if (entry->count != 1)
        return place_error(MEMBER(MEMBER(reader->entities_member, name), "count"), reader->error,
                           "there is only one world entity");
    if (entry->children.count)
        return refuse_global_relative(reader, MEMBER(reader->entities_member, name));
    entry->is_global = true;
    return TW_OK;
}

static bool list_needs(struct scene_reader *reader, const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "prefab"));
    const struct map_entry *found = name ? map_find_text(&reader->prefabs, name) : NULL;
    const json_t *child = NULL;

    if (found && !array_push(&reader->needs, (size_t)found->number))
        return false;
    json_object_foreach(json_object_get(object, "children"), name, child) {
        if (!list_needs(reader, child))
            return false;
    }
    return true;
}

static tw_status list_prefabs(struct scene_reader *reader, json_t *prefabs)
{
    struct scene_plan *plan = reader->plan;
    const char *name = NULL;
    json_t *json = NULL;

    reader->notes = memory_zeroed(json_object_size(prefabs) + 1, sizeof *reader->notes);
    if (!reader->notes)
        return error_no_memory(reader->error);
    if (prefabs && !json_is_object(prefabs))
        return place_mismatch(reader->prefabs_member, reader->error,
                              "an object that maps names to prefabs", prefabs);
    json_object_foreach(prefabs, name, json) {
        if (check_keys(reader, json, PREFAB_KEYS, MEMBER(reader->prefabs_member, name)))
            return TW_BAD_INPUT;
        reader->notes[plan->prefabs.count].json = json;
        if (!number_name(&reader->prefabs, name, plan->prefabs.count) ||
            !array_push(&plan->prefabs, (struct tree){0}) ||
            !tree_add(&array_last(&plan->prefabs), NO_NODE, name))
            return error_no_memory(reader->error);
    }
    for (size_t i = 0; i < plan->prefabs.count; i++) {
        reader->notes[i].next_need = reader->needs.count;
        if (!list_needs(reader, reader->notes[i].json))
            return error_no_memory(reader->error);
        reader->notes[i].needs_end = reader->needs.count;
    }
    return TW_OK;
}

/* The prefab that one on the way is waiting for. */
static size_t awaited(const struct scene_reader *reader, size_t prefab)
{
    return reader->needs.items[reader->notes[prefab].next_need - 1];
}

static tw_status refuse_prefab_cycle(struct scene_reader *reader, size_t first)
{
    const char *name = prefab_name_at(reader, first);
    const char *base = json_string_value(json_object_get(reader->notes[first].json, "prefab"));
    size_t at = awaited(reader, first);
    const bool extends = base && strcmp(base, prefab_name_at(reader, at)) == 0;

    place_describe(MEMBER(MEMBER(reader->prefabs_member, name), extends ? "prefab" : "children"),
                   reader->error, "the prefabs form a cycle: %s", name);
    for (size_t shown = 0; at != first && shown < SHOWN_CYCLE; at = awaited(reader, at), shown++)
        error_append(reader->error, " -> %s", prefab_name_at(reader, at));
    return error_append(reader->error, "%s -> %s", at == first ? "" : " -> ...", name);
}

/* Lists a prefab after all that it needs. Chains may be too long for recursion. */
static tw_status order_prefab(struct scene_reader *reader, size_t first)
{
    struct prefab_note *notes = reader->notes;

    notes[first].heir = NONE;
    for (size_t at = first; at != NONE && notes[at].progress != DONE;) {
        notes[at].progress = ON_THE_WAY;
        if (notes[at].next_need == notes[at].needs_end) {
            if (!array_push(&reader->order, at))
                return error_no_memory(reader->error);
            notes[at].progress = DONE;
            at = notes[at].heir;
            continue;
        }

        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has a need left */
        const size_t need = reader->needs.items[notes[at].next_need++];
        if (notes[need].progress == ON_THE_WAY)
            return refuse_prefab_cycle(reader, need);
        if (notes[need].progress == UNSEEN) {
            notes[need].heir = at;
            at = need;
        }
    }
    return TW_OK;
}

typedef tw_status node_reader(struct scene_reader *reader, uint32_t node, json_t *object,
                              const struct place *place);

static tw_status read_prefab_shape(struct scene_reader *reader, uint32_t root, json_t *object,
                                   const struct place *place)
{
    if (read_shape(reader, root, object, place))
        return reader->error->status;
    return check_total(reader, tree_count(reader->tree, root), "prefab", place);
}

static tw_status read_prefabs(struct scene_reader *reader, node_reader *read)
{
    for (size_t i = 0; i < reader->order.count; i++) {
        const size_t prefab = reader->order.items[i];

        reader->tree = &reader->plan->prefabs.items[prefab];
        if (read(reader, 0, reader->notes[prefab].json,
                 MEMBER(reader->prefabs_member, prefab_name_at(reader, prefab))))
            return reader->error->status;
    }
    return TW_OK;
}

static tw_status read_parent(struct scene_reader *reader, uint32_t node, const json_t *object,
                             const struct place *place)
{
    struct node *entry = tree_at(reader->tree, node);
    tw_entity *parent = &entry->outer_parent;
    const char *name = NULL;

    reader->node = node;
    if (read_name(reader, object, place, &name) ||
        (name && read_reference(&reader->entry.values, name, place, parent)))
        return reader->error->status;
    if (name && (entry->is_global || tw_same(*parent, GLOBAL_ENTITY) ||
                 (is_tree_reference(*parent) && tree_at(reader->tree, parent->index)->is_global)))
        return refuse_global_relative(reader, place);
    return TW_OK;
}

static tw_status read_entries(struct scene_reader *reader, json_t *entities)
{
    const char *name = NULL;
    json_t *json = NULL;
    uint32_t node = 0;
    size_t entry = 0;

    reader->tree = &reader->plan->entries;
    json_object_foreach(entities, name, json) {
        const struct place *place = MEMBER(reader->entities_member, name);

        while (tree_at(reader->tree, node)->parent != NO_NODE)
            node++;
        reader->is_foreign = !plan_portion(reader->plan, entry++).count;
        if (read_values(reader, node, json, place) ||
            read_parent(reader, node, json, MEMBER(place, "parent")))
            return reader->error->status;
        node++;
    }
    return TW_OK;
}

/* Each climb marks the entries that it passes, and stops at any mark; its own means a cycle. */
static tw_status check_parents(struct scene_reader *reader)
{
    const struct node *entries = reader->plan->entries.nodes.items;
    const size_t count = reader->plan->entries.nodes.count;
    size_t *marks = memory_zeroed(count + 1, sizeof *marks);
    tw_status status = marks ? TW_OK : error_no_memory(reader->error);

    for (size_t first = 0; status == TW_OK && first < count; first++) {
        size_t at = first;

        for (; !marks[at] && is_tree_reference(entries[at].outer_parent);
             at = entries[entries[at].outer_parent.index].root)
            marks[at] = first + 1;
        if (marks[at] == first + 1)
            status = place_error(
                MEMBER(MEMBER(reader->entities_member, entries[at].name), "parent"), reader->error,
                "the parents form a cycle: \"%s\" would be its own ancestor", entries[at].name);
    }
    memory_free(marks);
    return status;
}

static tw_status read_all(struct scene_reader *reader, json_t *root)
{
    json_t *entities = json_object_get(root, reader->entities_member->key);

    if (check_top_keys(reader, root) ||
        read_name(reader, root, MEMBER(reader->root, "name"), &reader->plan->name) ||
        list_prefabs(reader, json_object_get(root, reader->prefabs_member->key)))
        return reader->error->status;
    for (size_t i = 0; i < reader->plan->prefabs.count; i++) {
        if (order_prefab(reader, i))
            return reader->error->status;
    }
    if (read_prefabs(reader, read_prefab_shape) || list_entries(reader, entities) ||
        mark_global(reader, root) || read_prefabs(reader, read_values) ||
        read_entries(reader, entities))
        return reader->error->status;
    return check_parents(reader);
}

tw_status scene_read(tw_world *world, struct json_document *document, struct scene_plan *plan,
                     struct error *error)
{
    const struct place *root = ROOT(document);
    struct scene_reader reader = {
        .entry.values = {.error = error, .read_entity = read_reference, .excuse = entry_excuse},
        .entry.world = world,
        .entry.selection = plan->selection,
        .entry.skip_unknown = scenes_skip_unknown(world),
        .plan = plan,
        .error = error,
        .root = root,
        .entities_member = MEMBER(root, "entities"),
        .prefabs_member = MEMBER(root, "prefabs"),
        .references = {.world = world,
                       .entries = &plan->entries,
                       .loaded_as = plan->loaded_as,
                       .selection = plan->selection},
    };
    const tw_status status = read_all(&reader, document->root);

    text_pool_free(&reader.entry.warned);
    references_free(&reader.references);
    map_free(&reader.prefabs);
    array_free(&reader.needs);
    array_free(&reader.order);
    memory_free(reader.notes);
    return status;
}
