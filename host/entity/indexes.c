/* Declaring indexes and links, and looking entities up in them. */
#include "context/world.h"
#include "entity/access.h"
#include "entity/components.h"

#include "base/text.h"
#include "reflect/scalar.h"

static const char *fault_in(const tw_field *field, bool is_link)
{
    if (field->kind != TW_CHARS && field_element_count(field) > 1)
        return "it is an array; a buffer component can hold several keys";
    if (is_link && field->kind != TW_ENTITY)
        return "it is not a tw_entity";
    return kind_is_real((tw_kind)field->kind) ? "it is a floating-point number" : NULL;
}

static tw_status check(const struct type *type, const char *name,
                       const struct indexed_field *declared, struct error *error)
{
    const tw_field *field = tw_find_field(&type->layout, name);
    const char *clash = link_fault_with(declared->policy, type->flags);

    if (!field) {
        error_set(error, TW_BAD_INPUT, "its TW_TYPE lists no such field");
        return type_suggest_field(type, name, error);
    }
    if (fault_in(field, declared->is_link))
        return error_set(error, TW_BAD_INPUT, "%s", fault_in(field, declared->is_link));
    if ((unsigned)declared->policy > TW_LINK_DESTROY)
        return error_set(error, TW_BAD_INPUT, "the policy is not a tw_link_policy");
    if (clash)
        return error_set(error, TW_BAD_INPUT, "%s", clash);

    const struct indexed_field *other = type_link_at(type, field->offset);
    if (declared->is_link && other && other->policy != declared->policy)
        return error_set(error, TW_BAD_INPUT, "plugin \"%s\" has linked it with another policy",
                         other->author->plugin);
    return TW_OK;
}

static tw_status declare(tw_context *tw, const tw_type *descriptor, const char *name,
                         struct indexed_field declared, const char *call)
{
    struct error error;

    if (!descriptor || !descriptor->name || !name)
        return calls_misuse(context_calls(tw), call, "the type or the field is null");

    const struct type *known = types_find(&tw->thread->store->types, descriptor->name);
    const tw_component_desc desc = {.type = descriptor,
                                    .flags = TW_WATCHED | (known ? known->flags & TW_BUFFER : 0)};
    struct type *type = context_register_type(tw, &desc, call);
    if (!type)
        return context_calls(tw)->failure.status;
    if (check(type, name, &declared, &error)) {
        error_prefix(&error, "cannot %s \"%s.%s\": ", declared.is_link ? "link" : "index",
                     type->layout.name, name);
        return context_fail(tw, call, &error);
    }

    const tw_field *field = tw_find_field(&type->layout, name);
    declared.author = tw->author;
    declared.kind = field->kind;
    declared.offset = field->offset;
    declared.bytes = field->bytes;
    return array_push(&type->indexed, declared) ? TW_OK : calls_no_memory(context_calls(tw), call);
}

tw_status tw_index_type(tw_context *tw, const tw_type *type, const char *field)
{
    return declare(tw, type, field, (struct indexed_field){.is_index = true}, "tw_index");
}

tw_status tw_link_type(tw_context *tw, const tw_type *type, const char *field,
                       tw_link_policy policy)
{
    return declare(tw, type, field, (struct indexed_field){.is_link = true, .policy = policy},
                   "tw_link");
}

/* An init may look up what has been declared so far, and finds nobody. */
static NEVER_INLINE void refuse(tw_context *tw, const struct type *type, size_t offset,
                                bool wants_link, const char *call)
{
    const char *name = "?";

    for (size_t i = 0; i < type->indexed.count; i++) {
        const struct indexed_field *field = &type->indexed.items[i];
        if (field->offset == offset && (field->is_link || !wants_link))
            return;
    }
    for (uint32_t i = 0; i < type->layout.field_count; i++)
        name = type->layout.fields[i].offset == offset ? type->layout.fields[i].name : name;
    calls_misuse(context_calls(tw), call, "\"%s.%s\" is not %s in init", type->layout.name, name,
                 wants_link ? "a link; call tw_link" : "indexed; call tw_index");
}

ALWAYS_INLINE const struct index *find(tw_context *tw, const tw_type *descriptor, size_t offset,
                                       bool wants_link, const char *call)
{
    struct type *type = thread_type(tw->thread, descriptor, call);
    const struct watched *watch = LIKELY(type) ? type->watch : NULL;

    if (UNLIKELY(tw->thread->store->types.ghost) && type)
        usage_note_lookup(tw->thread->store, type, context_calls(tw)->frame->author);
    for (size_t i = 0; LIKELY(watch) && i < watch->now.indexes.count; i++) {
        const struct index *index = &watch->now.indexes.items[i];

        if (LIKELY(index->declared.offset == offset && (index->declared.is_link || !wants_link)))
            return index;
    }
    if (type)
        refuse(tw, type, offset, wants_link, call);
    return NULL;
}

static NEVER_INLINE void note_ghosts(const struct thread_state *thread, const tw_entity *holders,
                                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        access_note_read(thread, holders[i], NULL, false);
}

const tw_entity *tw_lookup_type(tw_context *tw, const tw_type *type, size_t offset, const void *key,
                                size_t *count)
{
    const struct index *index = find(tw, type, offset, false, "tw_lookup");
    const tw_entity *holders = NULL;
    size_t found = 0;

    if (UNLIKELY(!key))
        calls_misuse(context_calls(tw), "tw_lookup", "the key is null");
    else if (LIKELY(index))
        holders = holders_of(&index->holders, index_key(index, key), &found);
    if (UNLIKELY(tw->thread->store->first_ghost_slot))
        note_ghosts(tw->thread, holders, found);
    if (count)
        *count = found;
    return holders;
}

const tw_entity *tw_linked_type(tw_context *tw, const tw_type *type, size_t offset,
                                tw_entity target, size_t *count)
{
    const struct index *index = find(tw, type, offset, true, "tw_linked");
    size_t found = 0;
    const tw_entity *holders = LIKELY(index) ? index_linked(index, target, &found) : NULL;

    if (UNLIKELY(tw->thread->store->first_ghost_slot))
        note_ghosts(tw->thread, holders, found);
    if (count)
        *count = found;
    return holders;
}

bool tw_is_link(tw_context *tw, const tw_type *type, size_t offset, tw_link_policy *policy)
{
    const struct type *known = thread_type(tw->thread, type, __func__);
    const struct indexed_field *link = known ? type_link_at(known, offset) : NULL;

    if (link && policy)
        *policy = link->policy;
    return link != NULL;
}
