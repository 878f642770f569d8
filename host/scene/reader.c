#include "scene/reader.h"

#include "base/text.h"
#include "scene/entry_reader.h"
#include "scene/scenes.h"

enum { MAX_SCENE_ENTITIES = 10000000, SHOWN_CYCLE = 8 };
enum progress { UNSEEN, ON_THE_WAY, DONE };

#define NONE SIZE_MAX

struct prefab_note {
    json_t *json;
    size_t base; /* the prefab of this scene that it extends, or NONE */
    size_t heir; /* while a chain is followed: the prefab that led here, or NONE */
    enum progress progress;
};

struct scene_reader {
    struct entry_reader entry; /* first, so that its callbacks can find the rest */
    struct scene_plan *plan;
    struct error *error;
    const struct place *root;
    const struct place *entities_member;
    const struct place *prefabs_member;
    struct map entries; /* names to numbers in the plan */
    struct map prefabs;
    struct prefab_note *notes; /* by prefab */
};

/* A prefab takes the first four. */
static const char *const entry_keys[] = {"prefab", "tags", "components", "off", "count", "parent"};
static const char *const top_keys[] = {"name", "worldEntity", "prefabs", "entities"};
enum { PREFAB_KEYS = 4 };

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
        log_line(&reader->entry.world->logger, TW_WARNING, NULL, "%s (ignored)",
                 reader->error->message);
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

static struct plan_entry *find_entry(struct scene_reader *reader, const char *name,
                                     const struct place *place)
{
    const struct map_entry *found = map_find_text(&reader->entries, name);
    struct suggestion suggestion = {.word = name};

    if (found)
        return &reader->plan->entries.items[found->number];
    for (size_t i = 0; i < reader->plan->entries.count; i++)
        suggestion_consider(&suggestion, reader->plan->entries.items[i].name);
    place_describe(place, reader->error, "no entry of this scene is named \"%s\"", name);
    error_suggest(reader->error, &suggestion);
    return NULL;
}

static tw_status read_reference(struct value_reader *values, const char *name,
                                const struct place *place, tw_entity *reference)
{
    struct scene_reader *reader = (struct scene_reader *)values;
    const struct plan_entry *entry = find_entry(reader, name, place);

    if (!entry)
        return TW_BAD_INPUT;
    if (entry->count != 1)
        return place_error(place, reader->error,
                           "\"%s\" has a count of %u, so it does not name one entity", name,
                           entry->count);
    *reference = plan_reference((size_t)(entry - reader->plan->entries.items));
    return TW_OK;
}

static bool number_name(struct map *numbers, const char *name)
{
    struct map_entry *entry = map_insert_text(numbers, name);

    if (entry)
        entry->number = numbers->count - 1;
    return entry != NULL;
}

/* Names and counts come first, since any entry may refer to any other. */
static tw_status list_entries(struct scene_reader *reader, json_t *entities)
{
    const char *name = NULL;
    json_t *json = NULL;
    size_t total = 0;

    if (entities && !json_is_object(entities))
        return place_mismatch(reader->entities_member, reader->error,
                              "an object that maps names to entries", entities);
    json_object_foreach(entities, name, json) {
        const struct place *place = MEMBER(reader->entities_member, name);
        const json_t *count = json_object_get(json, "count");
        struct plan_entry entry = {.name = name, .count = 1};

        if (check_keys(reader, json, COUNT_OF(entry_keys), place) ||
            (count && value_read_count(count, MAX_SCENE_ENTITIES, &entry.count,
                                       MEMBER(place, "count"), reader->error)))
            return TW_BAD_INPUT;
        total += entry.count;
        if (total > MAX_SCENE_ENTITIES)
            return place_error(count ? MEMBER(place, "count") : place, reader->error,
                               "this makes %zu entities, and the limit for a scene is %d", total,
                               MAX_SCENE_ENTITIES);
        if (!array_push(&reader->plan->entries, entry) || !number_name(&reader->entries, name))
            return error_no_memory(reader->error);
    }
    return TW_OK;
}

static tw_status mark_global(struct scene_reader *reader, const json_t *root)
{
    const struct place *place = MEMBER(reader->root, "worldEntity");
    const char *name = NULL;

    if (read_name(reader, root, place, &name))
        return TW_BAD_INPUT;
    if (!name)
        return TW_OK;

    struct plan_entry *entry = find_entry(reader, name, place);
    if (!entry)
        return TW_BAD_INPUT;
    if (entry->count != 1)
        return place_error(MEMBER(MEMBER(reader->entities_member, name), "count"), reader->error,
                           "there is only one world entity");
    entry->is_global = true;
    return TW_OK;
}

static tw_status refuse_prefab(struct scene_reader *reader, const char *name,
                               const struct place *place)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < reader->plan->prefabs.count; i++)
        suggestion_consider(&suggestion, reader->plan->prefabs.items[i].name);
    scene_list_suggest_prefab(scenes_of(reader->entry.world), &suggestion);
    place_describe(place, reader->error, "unknown prefab \"%s\"", name);
    return error_suggest(reader->error, &suggestion);
}

/* Starts from the prefab that the object names, of this scene or else of an earlier one. */
static tw_status read_recipe(struct scene_reader *reader, struct recipe *recipe, json_t *object,
                             const struct place *place)
{
    const char *name = NULL;

    if (read_name(reader, object, MEMBER(place, "prefab"), &name))
        return TW_BAD_INPUT;
    if (name) {
        const struct map_entry *own = map_find_text(&reader->prefabs, name);
        struct prefab *earlier =
            own ? NULL : scene_list_prefab(scenes_of(reader->entry.world), name);

        if (!own && !earlier)
            return refuse_prefab(reader, name, MEMBER(place, "prefab"));

        const struct recipe *base =
            own ? &reader->plan->prefabs.items[own->number].recipe
                : prefab_recipe(earlier, reader->entry.world, reader->error);
        if (!base && reader->error->status == TW_NO_MEMORY)
            return TW_NO_MEMORY;
        if (!base)
            return place_error(MEMBER(place, "prefab"), reader->error, "%s",
                               reader->error->message);
        if (!recipe_copy(recipe, base))
            return error_no_memory(reader->error);
    }
    return entry_read(&reader->entry, recipe, object, place);
}

static tw_status list_prefabs(struct scene_reader *reader, json_t *prefabs)
{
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
        reader->notes[reader->plan->prefabs.count].json = json;
        if (!array_push(&reader->plan->prefabs, (struct plan_prefab){.name = name}) ||
            !number_name(&reader->prefabs, name))
            return error_no_memory(reader->error);
    }
    for (size_t i = 0; i < reader->plan->prefabs.count; i++) {
        const char *base = json_string_value(json_object_get(reader->notes[i].json, "prefab"));
        const struct map_entry *found = base ? map_find_text(&reader->prefabs, base) : NULL;

        reader->notes[i].base = found ? found->number : NONE;
    }
    return TW_OK;
}

static tw_status refuse_prefab_cycle(struct scene_reader *reader, size_t first)
{
    const struct plan_prefab *prefabs = reader->plan->prefabs.items;
    size_t at = reader->notes[first].base;

    place_describe(MEMBER(MEMBER(reader->prefabs_member, prefabs[first].name), "prefab"),
                   reader->error, "the prefabs form a cycle: %s", prefabs[first].name);
    for (size_t shown = 0; at != first && shown < SHOWN_CYCLE; at = reader->notes[at].base, shown++)
        error_append(reader->error, " -> %s", prefabs[at].name);
    return error_append(reader->error, "%s -> %s", at == first ? "" : " -> ...",
                        prefabs[first].name);
}

/* Climbs to the first prefab that needs no other, and reads its way back down. */
static tw_status read_prefab_chain(struct scene_reader *reader, size_t first)
{
    struct prefab_note *notes = reader->notes;
    size_t top = NONE;

    for (size_t at = first; at != NONE && notes[at].progress != DONE; at = notes[at].base) {
        if (notes[at].progress == ON_THE_WAY)
            return refuse_prefab_cycle(reader, at);
        notes[at].progress = ON_THE_WAY;
        notes[at].heir = top;
        top = at;
    }
    for (size_t at = top; at != NONE; at = notes[at].heir) {
        struct plan_prefab *prefab = &reader->plan->prefabs.items[at];

        if (read_recipe(reader, &prefab->recipe, notes[at].json,
                        MEMBER(reader->prefabs_member, prefab->name)))
            return reader->error->status;
        notes[at].progress = DONE;
    }
    return TW_OK;
}

static tw_status read_parent(struct scene_reader *reader, struct plan_entry *entry,
                             const json_t *object, const struct place *place)
{
    const char *name = NULL;

    if (read_name(reader, object, place, &name) ||
        (name && read_reference(&reader->entry.values, name, place, &entry->parent)))
        return TW_BAD_INPUT;
    if (name && (entry->is_global || reader->plan->entries.items[entry->parent.index].is_global))
        return place_error(place, reader->error, "the world entity has no parent and no children");
    return TW_OK;
}

static tw_status read_entries(struct scene_reader *reader, json_t *entities)
{
    struct plan_entry *entry = reader->plan->entries.items;
    const char *name = NULL;
    json_t *json = NULL;

    json_object_foreach(entities, name, json) {
        const struct place *place = MEMBER(reader->entities_member, name);

        if (read_recipe(reader, &entry->recipe, json, place) ||
            read_parent(reader, entry, json, MEMBER(place, "parent")))
            return reader->error->status;
        entry++;
    }
    return TW_OK;
}

/* Each climb marks the entries that it passes, and stops at any mark; its own means a cycle. */
static tw_status check_parents(struct scene_reader *reader)
{
    const struct plan_entry *entries = reader->plan->entries.items;
    size_t *marks = memory_zeroed(reader->plan->entries.count + 1, sizeof *marks);
    tw_status status = marks ? TW_OK : error_no_memory(reader->error);

    for (size_t first = 0; status == TW_OK && first < reader->plan->entries.count; first++) {
        size_t at = first;

        for (; !marks[at] && !tw_is_null(entries[at].parent); at = entries[at].parent.index)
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
        list_entries(reader, entities) || mark_global(reader, root) ||
        list_prefabs(reader, json_object_get(root, reader->prefabs_member->key)))
        return reader->error->status;
    for (size_t i = 0; i < reader->plan->prefabs.count; i++) {
        if (read_prefab_chain(reader, i))
            return reader->error->status;
    }
    return read_entries(reader, entities) ? reader->error->status : check_parents(reader);
}

tw_status scene_read(tw_world *world, struct json_document *document, struct scene_plan *plan,
                     struct error *error)
{
    const struct place *root = ROOT(document);
    struct scene_reader reader = {
        .entry.values = {.error = error, .read_entity = read_reference, .excuse = entry_excuse},
        .entry.world = world,
        .entry.skip_unknown = scenes_skip_unknown(world),
        .plan = plan,
        .error = error,
        .root = root,
        .entities_member = MEMBER(root, "entities"),
        .prefabs_member = MEMBER(root, "prefabs"),
    };
    const tw_status status = read_all(&reader, document->root);

    text_pool_free(&reader.entry.warned);
    map_free(&reader.entries);
    map_free(&reader.prefabs);
    memory_free(reader.notes);
    return status;
}
