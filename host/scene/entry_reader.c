#include "scene/entry_reader.h"

#include "base/quoted.h"
#include "base/text.h"
#include "reflect/layout.h"

void entry_warn(struct entry_reader *reader, const char *outcome)
{
    struct error *error = reader->values.error;

    selection_correct_line(reader->selection, error);
    log_line(&reader->world->logger, TW_WARNING, NULL, "%s (%s)", error->message, outcome);
}

tw_status entry_excuse(struct value_reader *values, const char *type, const char *field)
{
    struct entry_reader *reader = (struct entry_reader *)values;
    const size_t known = reader->warned.count;

    if (!reader->skip_unknown)
        return TW_BAD_INPUT;

    char *name = text_format("%s %s", type, field ? field : "");
    const bool noted = name && text_intern(&reader->warned, name);
    memory_free(name);
    if (!noted)
        return error_no_memory(values->error);
    if (reader->warned.count > known)
        entry_warn(reader, "skipped, wherever it appears");
    return TW_OK;
}

static const char *skip_spaces(const char *text)
{
    return text + quoted_space_length(text);
}

static bool same_but_for_case_and_spaces(const char *a, const char *b)
{
    for (;; a++, b++) {
        a = skip_spaces(a);
        b = skip_spaces(b);
        if (!*a || text_lower(*a) != text_lower(*b))
            return !*a && !*b;
    }
}

/* The registered type that `name` misspells. Tags that only scenes use may be as close as they
 * like, since no system can be waiting for one of them. */
static const struct type *find_near_twin(const struct types *types, const char *name)
{
    for (size_t id = 0; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];

        if (type && type->registrants.count &&
            same_but_for_case_and_spaces(name, type->layout.name))
            return type;
    }
    return NULL;
}

static struct type *introduce_tag(struct entry_reader *reader, const char *name,
                                  const struct place *place)
{
    struct types *types = &reader->world->store.types;
    struct error *error = reader->values.error;
    const struct type *twin = find_near_twin(types, name);

    if (twin) {
        place_describe(place, error, "tag \"%s\" differs from \"%s\" only in case or spaces", name,
                       twin->layout.name);
        return NULL;
    }

    struct type *type = types_introduce_tag(types, name, error);
    if (!type && error->status != TW_NO_MEMORY)
        place_describe(place, error, "%s", error->message);
    return type;
}

/* `own` holds what this entry has listed so far: it may replace its prefab's tag of a partition,
 * but not its own. */
static tw_status add_type(struct entry_reader *reader, struct recipe *recipe, struct type *type,
                          struct recipe *own, const struct place *place)
{
    struct error *error = reader->values.error;

    if (type->builtin && !type->is_local)
        return place_error(place, error, "\"%s\" is built in, and only the host gives it",
                           type->layout.name);
    for (size_t i = 0; type->partition && i < own->ingredients.count; i++) {
        const struct type *other = own->ingredients.items[i].type;

        if (other != type && other->partition == type->partition)
            return place_error(place, error, "tags \"%s\" and \"%s\" exclude each other",
                               other->layout.name, type->layout.name);
    }
    if ((type->partition && !recipe_add(own, type)) || !recipe_add(recipe, type))
        return error_no_memory(error);
    if (recipe->ingredients.count > MAX_TYPES_PER_ENTITY)
        return place_error(place, error, "an entity has at most %d components and tags",
                           MAX_TYPES_PER_ENTITY);
    return TW_OK;
}

static tw_status read_tag(struct entry_reader *reader, struct recipe *recipe, struct recipe *own,
                          const json_t *json, const struct place *place)
{
    struct error *error = reader->values.error;
    const char *name = json_string_value(json);

    if (!name)
        return place_mismatch(place, error, "the name of a tag", json);

    struct type *type = types_find(&reader->world->store.types, name);
    type = type ? type : introduce_tag(reader, name, place);
    if (!type)
        return error->status;
    if (type->layout.bytes)
        return place_error(place, error, "\"%s\" has data, so it belongs under \"components\"",
                           name);
    return add_type(reader, recipe, type, own, place);
}

static tw_status read_tags(struct entry_reader *reader, struct recipe *recipe, struct recipe *own,
                           const json_t *list, const struct place *place)
{
    if (list && !json_is_array(list))
        return place_mismatch(place, reader->values.error, "a list of tags", list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (read_tag(reader, recipe, own, json_array_get(list, i), ITEM(place, i)))
            return reader->values.error->status;
    }
    return TW_OK;
}

static tw_status read_buffer(struct value_reader *values, struct recipe *recipe,
                             struct ingredient *ingredient, const json_t *list,
                             const struct place *place)
{
    if (!json_is_array(list))
        return place_mismatch(place, values->error, "a list, since this is a buffer", list);
    if (!recipe_reset(recipe, ingredient, (uint32_t)json_array_size(list)))
        return error_no_memory(values->error);
    for (size_t i = 0; i < ingredient->count; i++) {
        if (value_read(values, &ingredient->type->layout, recipe_value(recipe, ingredient, i),
                       json_array_get(list, i), ITEM(place, i)))
            return values->error->status;
    }
    return TW_OK;
}

static tw_status read_component(struct entry_reader *reader, struct recipe *recipe,
                                struct recipe *own, json_t *json, const struct place *place)
{
    const struct types *types = &reader->world->store.types;
    struct value_reader *values = &reader->values;
    struct type *type = types_find(types, place->key);

    if (!type) {
        place_describe(place, values->error, "unknown component \"%s\"", place->key);
        types_suggest(types, place->key, values->error);
        return entry_excuse(values, place->key, NULL);
    }
    if (add_type(reader, recipe, type, own, place))
        return values->error->status;

    struct ingredient *ingredient = recipe_find(recipe, type);
    if (type->flags & TW_BUFFER)
        return read_buffer(values, recipe, ingredient, json, place);
    return value_read(values, &type->layout, recipe_value(recipe, ingredient, 0), json, place);
}

static tw_status read_components(struct entry_reader *reader, struct recipe *recipe,
                                 struct recipe *own, json_t *object, const struct place *place)
{
    const char *name = NULL;
    json_t *json = NULL;

    if (object && !json_is_object(object))
        return place_mismatch(place, reader->values.error, "an object of components", object);
    json_object_foreach(object, name, json) {
        if (read_component(reader, recipe, own, json, MEMBER(place, name)))
            return reader->values.error->status;
    }
    return TW_OK;
}

static tw_status read_switch(struct entry_reader *reader, struct recipe *recipe, const json_t *json,
                             const struct place *place)
{
    const struct types *types = &reader->world->store.types;
    struct error *error = reader->values.error;
    const char *name = json_string_value(json);

    if (!name)
        return place_mismatch(place, error, "the name of a component", json);

    const struct type *type = types_find(types, name);
    if (!type) {
        place_describe(place, error, "unknown component \"%s\"", name);
        types_suggest(types, name, error);
        return entry_excuse(&reader->values, name, NULL);
    }

    struct ingredient *ingredient = recipe_find(recipe, type);
    if (!ingredient)
        return place_error(place, error, "the entry has no \"%s\" to switch off", name);
    if (!(type->flags & TW_ENABLEABLE)) {
        place_describe(place, error, "\"%s\" is not enableable, so it cannot be off", name);
        /* A tag that no plugin knows is as good as unknown. */
        return type->registrants.count ? TW_BAD_INPUT : entry_excuse(&reader->values, name, NULL);
    }
    ingredient->off = true;
    return TW_OK;
}

static tw_status read_switches(struct entry_reader *reader, struct recipe *recipe,
                               const json_t *list, const struct place *place)
{
    if (list && !json_is_array(list))
        return place_mismatch(place, reader->values.error, "a list of components", list);
    for (size_t i = 0; list && i < recipe->ingredients.count; i++)
        recipe->ingredients.items[i].off = false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (read_switch(reader, recipe, json_array_get(list, i), ITEM(place, i)))
            return reader->values.error->status;
    }
    return TW_OK;
}

tw_status entry_read(struct entry_reader *reader, struct recipe *recipe, json_t *object,
                     const struct place *place)
{
    struct recipe own = {0};
    tw_status status =
        read_tags(reader, recipe, &own, json_object_get(object, "tags"), MEMBER(place, "tags"));

    if (status == TW_OK)
        status = read_components(reader, recipe, &own, json_object_get(object, "components"),
                                 MEMBER(place, "components"));
    if (status == TW_OK)
        status =
            read_switches(reader, recipe, json_object_get(object, "off"), MEMBER(place, "off"));
    recipe_free(&own);
    return status;
}
