#include "store/query_names.h"

#include "store/via.h"

static struct type *find_type(const struct store *store, const char *name, struct error *error)
{
    struct type *type = types_find(&store->types, name);

    if (type && type != store->global)
        return type;
    error_set(error, TW_BAD_INPUT, "no plugin registers \"%s\"", name);
    types_suggest(&store->types, name, error);
    return NULL;
}

/* Both names of `Component.field` may have dots. The longest that is a component's wins. */
static struct type *split_link(const struct store *store, const char *link, const char **field,
                               struct error *error)
{
    char name[MAX_NAME_LENGTH + 1] = "";

    for (size_t length = smaller(strlen(link), MAX_NAME_LENGTH + 1); length-- > 0;) {
        if (link[length] != '.')
            continue;
        memcpy(name, link, length);
        name[length] = '\0';
        *field = link + length + 1;
        if (types_find(&store->types, name))
            break;
    }
    return find_type(store, name, error);
}

static tw_status find_link(const tw_query *query, struct via_term *via, struct error *error)
{
    const char *name = "";
    struct type *type = split_link(query->store, via->link, &name, error);

    if (!type)
        return error->status;

    const tw_field *field = tw_find_field(&type->layout, name);
    if (!field) {
        error_set(error, TW_BAD_INPUT, "\"%s\" has no field \"%s\"", type->layout.name, name);
        return type_suggest_field(type, name, error);
    }
    if (!type_link_at(type, field->offset))
        return error_set(error, TW_BAD_INPUT, "\"%s\" is not a link; call tw_link in init",
                         via->link);
    if (type->flags & TW_BUFFER)
        return error_set(error, TW_BAD_INPUT,
                         "\"%s\" is in a buffer, and via needs a single target for each entity",
                         via->link);
    query->terms.items[via->link_term].type = type;
    via->link_offset = field->offset;
    return TW_OK;
}

static tw_status find_via(const tw_query *query, struct via_term *via, struct error *error)
{
    via->type = find_type(query->store, via->name, error);
    if (!via->type || (via->link && find_link(query, via, error)))
        return error->status;
    if (via->type == query->store->destroyed)
        return error_set(error, TW_BAD_INPUT,
                         "via reaches only live entities, so it never finds \"%s\"; test the link "
                         "with tw_alive, or give it a policy",
                         via->name);

    const size_t size = via_gathers(via) ? (size_t)VIA_BLOCK * via->type->value_size : 0;
    return query->kind != QUERY_SYSTEM || array_reserve(&via->values, size)
               ? TW_OK
               : error_no_memory(error);
}

static tw_status check_watched(const tw_query *query, struct error *error)
{
    bool names_watched = false;

    for (size_t i = 0; i < query->terms.count; i++) {
        const struct type *type = query->terms.items[i].type;

        if (type->flags & TW_WATCHED)
            names_watched |= !(query->excluded >> i & 1);
        else if (query->modified >> i & 1)
            return error_set(
                error, TW_BAD_INPUT,
                type->value_size
                    ? "\"%s\" is not TW_WATCHED, which modified needs"
                    : "\"%s\" is a tag, which has no value to modify; observe TW_ADDED instead",
                type->layout.name);
    }
    if (query->needs_watched && !names_watched)
        return error_set(error, TW_BAD_INPUT, "TW_MODIFIED needs a component that is TW_WATCHED");
    return TW_OK;
}

tw_status query_find_types(tw_query *query, struct error *error)
{
    for (size_t i = 0; i < query->terms.count; i++)
        query->terms.items[i].type = NULL;
    for (size_t i = 0; i < query->via.count; i++) {
        if (find_via(query, &query->via.items[i], error))
            return error->status;
    }
    for (size_t i = 0; i < query->terms.count; i++) {
        struct term *term = &query->terms.items[i];

        term->type = term->type ? term->type : find_type(query->store, term->name, error);
        if (!term->type)
            return error->status;
    }
    return check_watched(query, error);
}
