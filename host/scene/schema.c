/* It describes what reader.c and reflect/value_reader.c accept, in draft 7, which editors know
 * best. Each function gives a new reference, or null without memory, and takes over those it is
 * given. */
#include "scene/schema.h"

#include "base/text.h"
#include "reflect/enums.h"
#include "reflect/layout.h"
#include "scene/scenes.h"

#include <jansson.h>
#include <stdio.h>
#include <tickwell/scenes.h>

#define NOT_FINITE "^[+-]?([Nn][Aa][Nn]|[Ii][Nn][Ff]([Ii][Nn][Ii][Tt][Yy])?)$"

static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* A scene cannot spell a name that is not UTF-8, so such a name is left out. */
static bool is_writable(const char *name)
{
    return text_is_utf8(name, strlen(name));
}

static json_t *with_name(json_t *list, const char *name)
{
    if (!is_writable(name) || json_array_append_new(list, json_string(name)) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *defined(const char *name)
{
    return json_pack("{s:s+}", "$ref", "#/definitions/", name);
}

static json_t *typed(const char *type)
{
    return json_pack("{s:s}", "type", type);
}

static json_t *either(json_t *one, json_t *other)
{
    return json_pack("{s:[o,o]}", "anyOf", one, other);
}

static json_t *one_of(json_t *names)
{
    if (!names || json_array_size(names))
        return json_pack("{s:o}", "enum", names);
    json_decref(names);
    return json_false();
}

static json_t *list_of(json_t *item)
{
    return with(typed("array"), "items", item);
}

static json_t *map_of(json_t *value)
{
    return with(typed("object"), "additionalProperties", value);
}

static json_t *object_of(json_t *properties, bool is_open)
{
    return with(map_of(json_boolean(is_open)), "properties", properties);
}

static json_t *described(json_t *schema, const char *description)
{
    return with(schema, "description", json_string(description));
}

static json_t *whole_numbers(int64_t least, uint64_t most)
{
    json_t *schema = with(typed("integer"), "minimum", json_integer(least));

    if (most <= UINT32_MAX)
        return with(schema, "maximum", json_integer((json_int_t)most));
    return either(schema, with(typed("string"), "pattern",
                               json_string(least < 0 ? "^-?[0-9]+$" : "^[0-9]+$")));
}

static json_t *element_schema(tw_kind kind, const tw_enum *names)
{
    if (kind_is_real(kind))
        return json_pack("{s:[s,s],s:s}", "type", "number", "string", "pattern", NOT_FINITE);
    if (kind == TW_ENTITY)
        return json_pack("{s:[s,s]}", "type", "string", "null");
    if (kind == TW_BOOL)
        return typed("boolean");

    json_t *numbers = whole_numbers(number_ranges[kind].least, number_ranges[kind].most);
    if (!names)
        return numbers;

    json_t *words = json_array();
    for (size_t i = 0; i < names->count; i++)
        words = with_name(words, names->values[i].name);
    return either(one_of(words), numbers);
}

static json_t *field_schema(const tw_type *type, const tw_field *field)
{
    const tw_kind kind = (tw_kind)field->kind;
    const size_t count = field_element_count(field);
    const json_int_t most = (json_int_t)count;
    char value[64];
    char note[128];

    if (kind == TW_CHARS) {
        (void)snprintf(note, sizeof note, "text of up to %zu bytes", count);
        return json_pack("{s:[s,s],s:I,s:I,s:o,s:s}", "type", "string", "array", "maxLength", most,
                         "maxItems", most, "items", whole_numbers(0, UINT8_MAX), "description",
                         note);
    }

    json_t *element = element_schema(kind, tw_find_enum(type, field->name));
    if (count > 1) {
        (void)snprintf(note, sizeof note, "%s[%zu]", layout_kind_name(kind), count);
        return described(with(list_of(element), "maxItems", json_integer(most)), note);
    }
    if (!type->defaults)
        return described(element, layout_kind_name(kind));
    tw_format_field(field, type->defaults, value, sizeof value);
    (void)snprintf(note, sizeof note, "%s, by default %s", layout_kind_name(kind), value);
    return described(element, note);
}

/* The fields whose names start with the first `length` bytes of `prefix`. Each may be written with
 * dots or nested. Of the mixtures, such as "a.b": {"c": 1}, only the key is checked, since their
 * number doubles with each level. */
static json_t *members_schema(const tw_type *type, const char *prefix, size_t length, bool is_open)
{
    json_t *members = json_object();

    for (uint32_t i = 0; members && i < type->field_count; i++) {
        const char *name = type->fields[i].name;

        if (strncmp(name, prefix, length) != 0 || !is_writable(name))
            continue;

        const char *rest = name + length;
        const char *first = strchr(rest, '.');
        for (const char *dot = first; dot; dot = strchr(dot + 1, '.')) {
            char key[MAX_NAME_LENGTH + 1];

            (void)snprintf(key, sizeof key, "%.*s", (int)(dot - rest), rest);
            if (!json_object_get(members, key))
                members = with(members, key,
                               dot == first
                                   ? members_schema(type, name, (size_t)(dot - name) + 1, is_open)
                                   : typed("object"));
        }
        members = with(members, rest, field_schema(type, &type->fields[i]));
    }
    return object_of(members, is_open);
}

static bool is_allowed(const struct type *type)
{
    return !type->builtin || type->is_local;
}

static bool is_tag(const struct type *type)
{
    return is_allowed(type) && !type->layout.bytes;
}

static bool is_no_tag(const struct type *type)
{
    return !is_tag(type) && !type->is_hidden;
}

static bool is_enableable(const struct type *type)
{
    return type->flags & TW_ENABLEABLE;
}

static json_t *type_names(const struct types *types, bool (*accepts)(const struct type *type))
{
    json_t *names = json_array();

    for (size_t id = 0; id < types->by_id.count; id++) {
        if (types->by_id.items[id] && accepts(types->by_id.items[id]))
            names = with_name(names, types->by_id.items[id]->layout.name);
    }
    return one_of(names);
}

static json_t *components_schema(const struct types *types, bool is_open)
{
    json_t *components = json_object();

    for (size_t id = 0; components && id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];

        if (!type || !is_allowed(type) || !is_writable(type->layout.name))
            continue;

        json_t *value = members_schema(&type->layout, "", 0, is_open);
        components =
            with(components, type->layout.name, type->flags & TW_BUFFER ? list_of(value) : value);
    }
    return described(object_of(components, is_open), "Each component, with its fields");
}

/* A scene may introduce tags and prefabs, so those that are known are only offered. */
static json_t *tags_schema(const struct types *types)
{
    json_t *other = with(typed("string"), "not", type_names(types, is_no_tag));

    return list_of(either(type_names(types, is_tag), other));
}

static json_t *prefab_names(const tw_world *world)
{
    struct prefab_walk walk = {0};
    json_t *names = json_array();

    for (const struct prefab *prefab; (prefab = scene_list_next_prefab(scenes_of(world), &walk));)
        names = with_name(names, prefab_name(prefab));
    return described(either(one_of(names), defined("name")), "The template to start from");
}

static json_t *prefab_keys(void)
{
    return json_pack("{s:o,s:o,s:o,s:o,s:o}", "prefab", defined("prefab-name"), "tags",
                     defined("tags"), "components", defined("components"), "off", defined("off"),
                     "children", map_of(defined("child")));
}

static json_t *child_keys(void)
{
    return with(prefab_keys(), "count",
                described(whole_numbers(0, MAX_TREE_ENTITIES), "How many entities this makes"));
}

static json_t *entry_keys(void)
{
    return with(with(child_keys(), "parent", defined("name")), "name", defined("name"));
}

static json_t *definitions_of(const tw_world *world)
{
    const struct types *types = &world->store.types;
    const bool is_open = scenes_skip_unknown(world);
    json_t *switches = type_names(types, is_enableable);
    json_t *all = json_pack("{s:{s:[s,s]}}", "name", "type", "string", "null");

    all = with(all, "entry", object_of(entry_keys(), false));
    all = with(all, "child", object_of(child_keys(), false));
    all = with(all, "prefab", object_of(prefab_keys(), false));
    all = with(all, "prefab-name", prefab_names(world));
    all = with(all, "tags", tags_schema(types));
    all = with(all, "off",
               described(list_of(is_open ? either(switches, typed("string")) : switches),
                         "The components that start switched off"));
    return with(all, "components", components_schema(types, is_open));
}

static json_t *scene_schema(const tw_world *world)
{
    json_t *keys = json_pack("{s:o,s:o,s:o,s:o,s:o}", "$schema", typed("string"), "name",
                             defined("name"), "worldEntity", defined("name"), "prefabs",
                             map_of(defined("prefab")), "entities", map_of(defined("entry")));

    /* "allowComments" is for the JSON language server that most editors use. */
    return json_pack("{s:s,s:s,s:b,s:s,s:o,s:b,s:o}", "$schema",
                     "http://json-schema.org/draft-07/schema#", "title", "A Tickwell scene",
                     "allowComments", true, "type", "object", "properties", keys,
                     "additionalProperties", false, "definitions", definitions_of(world));
}

struct sink {
    tw_write_fn *write;
    void *data;
    bool has_refused;
};

static int pass_on(const char *bytes, size_t size, void *data)
{
    struct sink *sink = data;

    sink->has_refused = sink->has_refused || !sink->write(sink->data, bytes, size);
    return sink->has_refused ? -1 : 0;
}

tw_status scene_schema_write(const tw_world *world, tw_write_fn *write, void *data)
{
    struct sink sink = {write, data, false};
    json_t *schema = scene_schema(world);
    const bool is_whole = schema &&
                          json_dump_callback(schema, pass_on, &sink, JSON_INDENT(2)) == 0 &&
                          pass_on("\n", 1, &sink) == 0;

    json_decref(schema);
    if (sink.has_refused)
        return TW_FAILED;
    return is_whole ? TW_OK : TW_NO_MEMORY;
}
