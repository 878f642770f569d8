#include "scene/references.h"

#include "entity/paths.h"
#include "scene/scenes.h"

static const char across_ranks[] =
    "across ranks, a reference to an earlier scene starts with a name that just one entry has, and "
    "goes only through \"children\"";

/* One name or path that is being looked up. */
struct lookup {
    struct references *references;
    const char *text;
    const struct place *place;
    struct error *error;
};

static uint32_t find_number(const struct map *numbers, const char *name)
{
    const struct map_entry *entry = map_find_text(numbers, name);

    return entry ? (uint32_t)entry->number : NO_NODE;
}

/* Returns the first name of the path, or null without memory. */
static const char *split(struct references *references, const char *path)
{
    byte_array *names = &references->names;

    names->count = 0;
    if (!array_append(names, path, strlen(path) + 1))
        return NULL;
    for (char *slash = names->items; (slash = strchr(slash, '/')); slash++)
        *slash = '\0';
    return names->items;
}

/* Follows the names after the first. */
static tw_status descend(const struct lookup *lookup, const struct tree *tree, uint32_t *node)
{
    const byte_array *names = &lookup->references->names;

    for (size_t at = strlen(names->items) + 1; at < names->count;
         at += strlen(names->items + at) + 1) {
        struct suggestion suggestion = {.word = names->items + at};
        const uint32_t parent = *node;

        *node = tree_child(tree, parent, suggestion.word);
        if (*node != NO_NODE)
            continue;
        for (size_t i = parent; i < tree->nodes.count; i++) {
            if (tree_at(tree, i)->parent == parent)
                suggestion_consider(&suggestion, tree_at(tree, i)->name);
        }
        place_describe(lookup->place, lookup->error, "\"%s\" has no child named \"%s\"",
                       tree_at(tree, parent)->name, suggestion.word);
        return error_suggest(lookup->error, &suggestion);
    }
    return TW_OK;
}

static bool is_within(const struct tree *tree, uint32_t node, uint32_t ancestor)
{
    while (node != NO_NODE && node != ancestor)
        node = tree_at(tree, node)->parent;
    return node == ancestor;
}

/* Each entity of `from` must have just one of `node` below the ancestor that they share. */
static tw_status check_single(const struct lookup *lookup, const struct tree *tree, uint32_t from,
                              uint32_t node)
{
    for (; node != NO_NODE && !is_within(tree, from, node); node = tree_at(tree, node)->parent) {
        if (tree_at(tree, node)->count != 1)
            return place_error(lookup->place, lookup->error,
                               "\"%s\" has a count of %u, so it does not name one entity",
                               tree_at(tree, node)->name, tree_at(tree, node)->count);
    }
    return TW_OK;
}

/* The nearest node of that name among the children of `from` and of its ancestors, or the root. */
static uint32_t find_near(const struct tree *tree, uint32_t from, const char *name)
{
    const uint32_t root = tree_at(tree, from)->root;

    if (strcmp(name, ".") == 0)
        return root;
    for (uint32_t at = from; at != NO_NODE; at = tree_at(tree, at)->parent) {
        const uint32_t child = tree_child(tree, at, name);

        if (child != NO_NODE)
            return child;
    }
    return strcmp(name, tree_at(tree, root)->name) == 0 ? root : NO_NODE;
}

/* Leaves NO_NODE if the path does not start in the tree that `from` belongs to. */
static tw_status find_relative(const struct lookup *lookup, const struct tree *tree, uint32_t from,
                               uint32_t *node)
{
    const struct node *root = tree_at(tree, tree_at(tree, from)->root);
    const char *first = split(lookup->references, lookup->text);

    if (!first)
        return error_no_memory(lookup->error);
    *node = find_near(tree, from, first);
    if (*node == NO_NODE && map_find_text(&root->deeper, first)) {
        *node = find_number(&root->deeper, first);
        if (*node == NO_NODE)
            return place_error(lookup->place, lookup->error,
                               "\"%s\" has several descendants named \"%s\"; give the path to one",
                               root->name, first);
    }
    if (*node != NO_NODE &&
        (descend(lookup, tree, node) || check_single(lookup, tree, from, *node)))
        return TW_BAD_INPUT;
    return TW_OK;
}

static bool list_earlier(struct references *references)
{
    const struct scene_list *list = scenes_of(references->world);

    if (references->earlier.count)
        return true;
    for (const struct loaded_scene *scene = scene_list_oldest(list);
         scene && scene->id != references->loaded_as; scene = scene_list_after(scene)) {
        for (size_t i = 0; i < scene->entities.count; i++) {
            const tw_entity entity = scene->entities.items[i];

            if (!store_is_alive(&references->world->store, entity))
                continue;

            struct map_entry *entry = map_insert(&references->earlier, entity.index + 1);
            if (!entry)
                return false;
            entry->number = scene->id;
        }
    }
    return true;
}

/* The best match so far among the earlier scenes. */
struct match {
    tw_entity entity;
    uint64_t scene;
    size_t count; /* in that scene */
};

/* `below` is the rest of the path, or null. */
static void match_named(const struct references *references, const char *name, const char *below,
                        struct match *match)
{
    const struct store *store = &references->world->store;
    uint32_t oldest = 0;

    if (!names_find(&store->names, name, &oldest))
        return;

    uint32_t at = oldest;
    do {
        const struct map_entry *entry = map_find(&references->earlier, at + 1);
        const uint64_t scene = entry ? entry->number : 0;
        tw_entity entity = entities_at(&store->entities, at);

        if (below)
            entity = path_follow(&references->world->changes, entity, below);
        if ((entry || at == GLOBAL_ENTITY.index) && !tw_is_null(entity) && scene >= match->scene)
            *match = (struct match){entity, scene, scene == match->scene ? match->count + 1 : 1};
        at = names_next(&store->names, at);
    } while (at != oldest);
}

static tw_status find_earlier(const struct lookup *lookup, const char *first, tw_entity *found)
{
    struct references *references = lookup->references;
    const char *slash = strchr(lookup->text, '/');
    struct match match = {0};

    if (references->selection &&
        map_find(&references->selection->unclear_names, selection_key(lookup->text)))
        return place_error(lookup->place, lookup->error,
                           "a child in an earlier scene has the name \"%s\"; %s", first,
                           across_ranks);
    if (!list_earlier(references))
        return error_no_memory(lookup->error);
    match_named(references, lookup->text, NULL, &match);
    if (!match.count && slash)
        match_named(references, first, slash + 1, &match);
    if (!match.count) {
        references_refuse(references, lookup->text, lookup->place, lookup->error);
        return references->selection && slash && scenes_of(references->world)->last_id
                   ? error_append(lookup->error, " (%s)", across_ranks)
                   : TW_BAD_INPUT;
    }
    if (match.count > 1)
        return place_error(
            lookup->place, lookup->error, "\"%s\" names %s%zu entities of the scene \"%s\"",
            lookup->text, references->selection ? "at least " : "", match.count,
            scene_list_find(scenes_of(references->world), (tw_scene){match.scene})->name);
    *found = match.entity;
    return TW_OK;
}

static tw_status find_outside(const struct lookup *lookup, const struct tree *tree,
                              tw_entity *found)
{
    struct references *references = lookup->references;
    uint32_t node = find_number(&references->roots, lookup->text);

    if (node == NO_NODE) {
        const char *first = split(references, lookup->text);

        if (!first)
            return error_no_memory(lookup->error);
        node = find_number(&references->roots, first);
        if (node == NO_NODE)
            return find_earlier(lookup, first, found);
        if (descend(lookup, references->entries, &node))
            return TW_BAD_INPUT;
    }
    *found = tree == references->entries ? tree_reference(node) : plan_reference(node);
    return check_single(lookup, references->entries, NO_NODE, node);
}

tw_status references_find(struct references *references, const struct tree *tree, uint32_t node,
                          const char *name, const struct place *place, tw_entity *found,
                          struct error *error)
{
    struct lookup lookup = {references, name, place, error};
    const bool has_children = tree_at(tree, tree_at(tree, node)->root)->children.count > 0;
    uint32_t relative = NO_NODE;

    /* In a scene for 1.0, a prefab may refer to the entry that shares its name. */
    if (!has_children && map_find_text(&references->roots, name))
        return find_outside(&lookup, tree, found);
    if (*name == '/')
        lookup.text++;
    else if (find_relative(&lookup, tree, node, &relative))
        return error->status;
    if (relative == NO_NODE)
        return find_outside(&lookup, tree, found);
    *found = tree_reference(relative);
    return TW_OK;
}

tw_status references_refuse(const struct references *references, const char *name,
                            const struct place *place, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < references->entries->nodes.count; i++) {
        if (tree_at(references->entries, i)->parent == NO_NODE)
            suggestion_consider(&suggestion, tree_at(references->entries, i)->name);
    }
    place_describe(place, error, "no entry of this scene is named \"%s\"", name);
    if (references->earlier.count && !suggestion.best)
        error_append(error, ", nor a live entity of an earlier one");
    return error_suggest(error, &suggestion);
}

void references_free(struct references *references)
{
    map_free(&references->roots);
    map_free(&references->earlier);
    array_free(&references->names);
}
