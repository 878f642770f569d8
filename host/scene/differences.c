#include "scene/differences.h"

#include "reflect/layout.h"
#include "reflect/value_reader.h"

#include <xxhash.h>

/* The same entry, component or value before and after the edit. Either may be null. */
struct versions {
    json_t *old;
    json_t *new;
};

static struct versions member_of(struct versions object, const char *key)
{
    return (struct versions){json_object_get(object.old, key), json_object_get(object.new, key)};
}

static bool are_equal(struct versions json)
{
    return json.old == json.new || json_equal(json.old, json.new);
}

static void leave_out(struct differences *differences, const struct place *place)
{
    if (!differences->left_out++)
        place_describe(place, &differences->first_left_out, "%s", "");
}

uint32_t differences_target(const struct differences *differences, tw_entity reference)
{
    return reference.index < differences->loaded.count ? differences->loaded.items[reference.index]
                                                       : NO_NODE;
}

tw_status differences_refuse_target(const struct differences *differences, tw_entity reference,
                                    const struct place *place)
{
    return place_error(place, differences->error,
                       "it refers to \"%s\", which is new, and a new entry waits for the next load",
                       tree_at(&differences->plan->entries, reference.index)->name);
}

/* Two references are the same if they are written the same. */
static tw_status read_as_hash(struct value_reader *reader TW_UNUSED, const char *text,
                              const struct place *place TW_UNUSED, tw_entity *entity)
{
    const uint64_t hash = XXH3_64bits(text, strlen(text));

    *entity = (tw_entity){(uint32_t)hash, (uint32_t)(hash >> 32)};
    return TW_OK;
}

static tw_status skip_field(struct value_reader *reader TW_UNUSED, const char *type TW_UNUSED,
                            const char *field TW_UNUSED)
{
    return TW_OK;
}

/* Reads an object over zeroes and again over ones, which shows the fields that it leaves out. */
static bool read_twice(const tw_type *layout, json_t *json, char *values)
{
    for (int copy = 0; copy < 2; copy++, values += layout->bytes) {
        struct error error;
        struct value_reader reader = {
            .error = &error, .read_entity = read_as_hash, .excuse = skip_field};

        memset(values, copy ? 0xFF : 0, layout->bytes);
        /* An old value that a reload has made unreadable counts as left out. */
        if (json && value_read(&reader, layout, values, json, NULL) == TW_NO_MEMORY)
            return false;
    }
    return true;
}

static tw_status add(struct differences *differences, struct difference difference,
                     const struct place *place)
{
    const struct recipe *recipe = &tree_at(&differences->plan->entries, difference.node)->recipe;
    tw_entity target = {0};

    if (difference.field && difference.field->kind == TW_ENTITY)
        memcpy(&target,
               recipe_value(recipe, difference.ingredient, difference.item) + difference.offset,
               sizeof target);
    if (is_node_reference(target) && differences_target(differences, target) == NO_NODE)
        return differences_refuse_target(differences, target, place);
    const struct tree *entries = &differences->plan->entries;
    const struct store *store = &differences->world->store;
    if (is_node_reference(target) && tree_is_local(entries, target.index, store) &&
        !tree_is_local(entries, difference.node, store))
        return place_error(place, differences->error,
                           "it refers to \"%s\", which is local, so it needs the tag tw_local too",
                           tree_at(entries, target.index)->name);
    return array_push(&differences->list, difference) ? TW_OK : error_no_memory(differences->error);
}

/* Adds the elements that differ or, with `whole`, all of them. */
static tw_status compare_value(struct differences *differences, struct difference at,
                               struct versions json, bool whole, const struct place *place)
{
    const tw_type *layout = &at.ingredient->type->layout;
    const size_t bytes = layout->bytes;

    if (!array_reserve(&differences->scratch, 4 * bytes))
        return error_no_memory(differences->error);

    char *old = differences->scratch.items;
    char *new = old + 2 * bytes;
    if (!read_twice(layout, json.old, old) || !read_twice(layout, json.new, new))
        return error_no_memory(differences->error);
    for (at.field = layout->fields; at.field < layout->fields + layout->field_count; at.field++) {
        const uint32_t end = at.field->offset + at.field->bytes;

        at.size = at.field->bytes;
        if (at.field->kind != TW_CHARS)
            at.size /= (uint32_t)field_element_count(at.field);
        for (at.offset = at.field->offset; at.offset < end; at.offset += at.size) {
            const bool differs =
                whole || memcmp(old + at.offset, new + at.offset, at.size) != 0 ||
                memcmp(old + bytes + at.offset, new + bytes + at.offset, at.size) != 0;

            if (differs && add(differences, at, place))
                return differences->error->status;
        }
    }
    return TW_OK;
}

static tw_status compare_buffer(struct differences *differences, struct difference at,
                                struct versions json, const struct place *place)
{
    const bool whole =
        !json.old || !json.new || json_array_size(json.old) != json_array_size(json.new);
    tw_status status = whole ? add(differences, at, place) : TW_OK;

    for (; status == TW_OK && at.item < at.ingredient->count; at.item++) {
        const struct versions item = {json_array_get(json.old, at.item),
                                      json_array_get(json.new, at.item)};

        status = compare_value(differences, at, item, whole, ITEM(place, at.item));
    }
    return status;
}

/* Whether the entry's entities live without the component. */
static bool is_lacking(const struct differences *differences, uint32_t node,
                       const struct type *type)
{
    const uint32_t loaded = differences->loaded.items[node];
    const struct store *store = &differences->world->store;

    for (size_t i = 0; i < tree_at(&differences->file->shape, loaded)->rows.count; i++) {
        const tw_entity entity =
            scene_file_entity(differences->file, differences->world, loaded, i);

        if (store_is_alive(store, entity))
            return !tw_has_type(tw_world_context(differences->world), entity, &type->layout);
    }
    return false;
}

static tw_status compare_component(struct differences *differences, uint32_t node,
                                   struct versions json, const struct place *place)
{
    const struct type *type = types_find(&differences->world->store.types, place->key);
    const struct recipe *recipe = &tree_at(&differences->plan->entries, node)->recipe;
    const struct difference at = {.node = node,
                                  .ingredient = type ? recipe_find(recipe, type) : NULL};

    if (!type || are_equal(json))
        return TW_OK;
    if (!at.ingredient || (!json.old && is_lacking(differences, node, type))) {
        leave_out(differences, place);
        return TW_OK;
    }
    if (type->flags & TW_BUFFER)
        return compare_buffer(differences, at, json, place);
    return type->layout.field_count ? compare_value(differences, at, json, false, place) : TW_OK;
}

typedef tw_status member_comparer(struct differences *differences, uint32_t node,
                                  struct versions json, const struct place *place);

/* Compares each member that either version of an object has. */
static tw_status compare_members(struct differences *differences, uint32_t node,
                                 struct versions object, const struct place *place,
                                 member_comparer *compare)
{
    const char *key = NULL;
    const json_t *json = NULL;

    json_object_foreach(object.new, key, json) {
        if (compare(differences, node, member_of(object, key), MEMBER(place, key)))
            return differences->error->status;
    }
    json_object_foreach(object.old, key, json) {
        if (!json_object_get(object.new, key) &&
            compare(differences, node, member_of(object, key), MEMBER(place, key)))
            return differences->error->status;
    }
    return TW_OK;
}

static tw_status compare_entry(struct differences *differences, uint32_t node, struct versions json,
                               const struct place *place);

static tw_status compare_child(struct differences *differences, uint32_t parent,
                               struct versions json, const struct place *place)
{
    return compare_entry(differences, tree_child(&differences->plan->entries, parent, place->key),
                         json, place);
}

static tw_status compare_key(struct differences *differences, uint32_t node, struct versions json,
                             const struct place *place)
{
    if (strcmp(place->key, "components") == 0)
        return compare_members(differences, node, json, place, compare_component);
    if (strcmp(place->key, "children") == 0)
        return compare_members(differences, node, json, place, compare_child);
    if (!are_equal(json))
        leave_out(differences, place);
    return TW_OK;
}

/* `node` is NO_NODE for an entry that has been taken out. */
static tw_status compare_entry(struct differences *differences, uint32_t node, struct versions json,
                               const struct place *place)
{
    if (are_equal(json))
        return TW_OK;
    if (node != NO_NODE && differences->loaded.items[node] != NO_NODE)
        return compare_members(differences, node, json, place, compare_key);
    leave_out(differences, place);
    return TW_OK;
}

static bool match_nodes(struct differences *differences)
{
    const struct tree *entries = &differences->plan->entries;

    if (!array_reserve(&differences->loaded, entries->nodes.count))
        return false;
    for (size_t i = 0; i < entries->nodes.count; i++) {
        const struct node *node = tree_at(entries, i);
        uint32_t loaded = NO_NODE;

        if (node->parent == NO_NODE) {
            const struct map_entry *root = map_find_text(&differences->file->roots, node->name);

            loaded = root ? (uint32_t)root->number : NO_NODE;
        } else if (differences->loaded.items[node->parent] != NO_NODE) {
            loaded = tree_child(&differences->file->shape, differences->loaded.items[node->parent],
                                node->name);
        }
        array_put(&differences->loaded, loaded);
    }
    return true;
}

tw_status differences_find(struct differences *differences, json_t *old_root,
                           struct json_document *document)
{
    const struct versions root = {old_root, document->root};
    const struct versions entities = member_of(root, "entities");
    const struct place *place = MEMBER(ROOT(document), "entities");
    const struct tree *entries = &differences->plan->entries;
    const char *key = NULL;
    const json_t *json = NULL;

    if (!match_nodes(differences))
        return error_no_memory(differences->error);
    for (uint32_t i = 0; i < entries->nodes.count; i++) {
        const char *name = tree_at(entries, i)->name;

        if (tree_at(entries, i)->parent == NO_NODE &&
            compare_entry(differences, i, member_of(entities, name), MEMBER(place, name)))
            return differences->error->status;
    }
    json_object_foreach(entities.old, key, json) {
        if (!json_object_get(entities.new, key))
            leave_out(differences, MEMBER(place, key));
    }
    if (!are_equal(member_of(root, "worldEntity")))
        leave_out(differences, MEMBER(ROOT(document), "worldEntity"));
    return TW_OK;
}

void differences_free(struct differences *differences)
{
    array_free(&differences->loaded);
    array_free(&differences->list);
    array_free(&differences->scratch);
}
