/* What the SDK can ask about loaded scenes. */
#include "scene/scenes.h"

static const struct loaded_scene *find(tw_context *tw, tw_scene scene)
{
    return scene_list_find(scenes_of(tw->world), scene);
}

size_t tw_loaded_scenes(tw_context *tw, tw_scene *out, size_t capacity)
{
    const struct scene_list *list = scenes_of(tw->world);
    const struct loaded_scene *scene = scene_list_oldest(list);

    for (size_t i = 0; out && scene && i < capacity; scene = scene_list_after(scene))
        out[i++].id = scene->id;
    return list->scenes.count;
}

const char *tw_scene_name(tw_context *tw, tw_scene scene)
{
    const struct loaded_scene *loaded = find(tw, scene);

    return loaded ? loaded->name : NULL;
}

size_t tw_scene_entities(tw_context *tw, tw_scene scene, tw_entity *out, size_t capacity)
{
    const struct loaded_scene *loaded = find(tw, scene);
    size_t count = 0;

    for (size_t i = 0; loaded && i < loaded->entities.count; i++) {
        if (!store_is_alive(&tw->world->store, loaded->entities.items[i]))
            continue;
        if (out && count < capacity)
            out[count] = loaded->entities.items[i];
        count++;
    }
    size_t place = 0;
    for (tw_entity local; !tw_is_null(local = scenes_next_local(tw, loaded, &place)); count++) {
        if (out && count < capacity)
            out[count] = local;
    }
    return count;
}

tw_entity tw_scene_find(tw_context *tw, tw_scene scene, const char *name)
{
    const struct loaded_scene *loaded = name ? find(tw, scene) : NULL;
    const struct store *store = &tw->world->store;

    if (!loaded)
        return (tw_entity){0};
    for (size_t i = 0; i < loaded->entities.count; i++) {
        const tw_entity entity = loaded->entities.items[i];
        const char *own = names_get(&store->names, entity.index);

        if (own && strcmp(own, name) == 0 && store_is_alive(store, entity))
            return entity;
    }
    size_t place = 0;
    for (tw_entity local; !tw_is_null(local = scenes_next_local(tw, loaded, &place));) {
        const char *own = names_get(&store->names, local.index);

        if (own && strcmp(own, name) == 0)
            return local;
    }
    return (tw_entity){0};
}

struct search {
    const struct store *store;
    bool *going; /* by entity index */
    tw_reference *out;
    size_t capacity;
    size_t count;
};

static void mark_going(const struct search *search, const struct loaded_scene *scene)
{
    for (size_t i = 0; i < scene->entities.count; i++) {
        const uint32_t root = scene->entities.items[i].index;
        bool is_new = true;

        if (!store_is_alive(search->store, scene->entities.items[i]))
            continue;
        for (uint32_t at = root; at;
             at = hierarchy_walk(&search->store->hierarchy, root, at, is_new)) {
            is_new = !search->going[at];
            search->going[at] = true;
        }
    }
}

/* `reference` has all but its target and element. */
static void search_field(struct search *search, tw_reference reference, const char *value)
{
    const char *targets = value + reference.field->offset;

    for (uint32_t i = 0; i < reference.field->bytes / sizeof(tw_entity); i++) {
        memcpy(&reference.target, targets + i * sizeof(tw_entity), sizeof(tw_entity));
        reference.element = i;
        if (index_is_local(reference.target.index) ||
            !store_is_alive(search->store, reference.target) ||
            !search->going[reference.target.index])
            continue;
        if (search->count < search->capacity)
            search->out[search->count] = reference;
        search->count++;
    }
}

static void search_column(struct search *search, const struct table *table,
                          const struct column *column, const tw_field *field)
{
    const tw_type *layout = &column->type->layout;

    for (uint32_t row = 0; row < table->count; row++) {
        tw_reference reference = {
            .entity = table->entities[row], .component = layout, .field = field};
        size_t count = 0;
        const char *items = column_items(column, row, &count);

        if (search->going[reference.entity.index] ||
            (entities_find(&search->store->entities, reference.entity) & RECORD_DOOMED))
            continue;
        for (; reference.item < count; reference.item++)
            search_field(search, reference, items + (size_t)reference.item * layout->bytes);
    }
}

static void search_table(struct search *search, const struct table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];

        for (uint32_t k = 0; !column->is_switch && k < column->type->layout.field_count; k++) {
            if (column->type->layout.fields[k].kind == TW_ENTITY)
                search_column(search, table, column, &column->type->layout.fields[k]);
        }
    }
}

/* Oldest first. Each is at least twice the size of the last, so there are few. */
static void search_staging(struct search *search, const struct table *staging)
{
    if (!staging)
        return;
    search_staging(search, staging->earlier_staging);
    search_table(search, staging);
}

size_t tw_scene_dangling(tw_context *tw, tw_scene scene, tw_reference *out, size_t capacity)
{
    const struct loaded_scene *loaded = find(tw, scene);
    struct search search = {.out = out, .capacity = out ? capacity : 0};

    if (!calls_allow(context_calls(tw), IN_JOB, __func__) || !loaded)
        return 0;

    const struct store *store = search.store = changes_store(&tw->world->changes);
    search.going = memory_zeroed(store->entities.records.count, sizeof *search.going);

    struct table **tables = store_sorted_tables(store);
    if (search.going && tables) {
        mark_going(&search, loaded);
        for (size_t i = 0; i < store->tables.count; i++) {
            if (tables[i]->is_tombstone || tables[i]->is_local)
                continue;
            search_table(&search, tables[i]);
            search_staging(&search, tables[i]->staging);
        }
        for (size_t i = 0; i < store->pools.list.count; i++)
            search_table(&search, store->pools.list.items[i]->table);
    } else {
        calls_no_memory(context_calls(tw), __func__);
    }
    memory_free((void *)tables);
    memory_free(search.going);
    return search.count;
}
