#include "store/query_parse.h"

#include "base/text.h"
#include "reflect/layout.h"

enum modifier { NOT = 1, OPTIONAL = 2, MUT = 4, CHANGED = 8, MODIFIED = 16 };

static bool take(char **text, const char *word, bool needs_space)
{
    const size_t length = strlen(word);

    if (strncmp(*text, word, length) != 0 || (needs_space && !text_is_space((*text)[length])))
        return false;
    *text = text_trim(*text + length);
    return true;
}

static unsigned take_modifier(char **text)
{
    if (take(text, "!", false))
        return NOT;
    if (take(text, "?", false))
        return OPTIONAL;
    if (take(text, "mut", true))
        return MUT;
    if (take(text, "modified", true))
        return MODIFIED;
    return take(text, "changed", true) ? CHANGED : 0;
}

/* The start of the word that ends at or before `end`. */
static char *word_before(const char *text, char *end)
{
    while (end > text && text_is_space(end[-1]))
        end--;
    while (end > text && !text_is_space(end[-1]))
        end--;
    return end;
}

/* Cuts `via LINK` off the end of a term, and returns the link; or null. */
static const char *take_via(char *text)
{
    char *link = word_before(text, text + strlen(text));
    char *via = word_before(text, link);
    const size_t length = strlen("via");

    if (via == text || strncmp(via, "via", length) != 0 || !text_is_space(via[length]))
        return NULL;
    *via = '\0';
    text_trim(text);
    return link;
}

static const char *fault_in_via(const tw_query *query, const char *link, unsigned modifiers,
                                bool is_choice)
{
    if (strcmp(link, "parent") != 0 && !strchr(link, '.'))
        return "via is followed by parent, or by a link such as Target.who";
    if (modifiers & (MUT | CHANGED | MODIFIED))
        return "via cannot be combined with mut, changed or modified";
    if (is_choice)
        return "an alternative cannot have via";
    return query->kind >= QUERY_SCOPE ? "a scope cannot have via" : NULL;
}

static const char *fault_in(const tw_query *query, const char *name, unsigned modifiers,
                            bool is_choice)
{
    if (!*name)
        return "a component name is missing";
    if (strcmp(name, "mut") == 0 || strcmp(name, "changed") == 0)
        return "a component name must follow this modifier";
    if (!layout_name_is_valid(name))
        return "a term is one name after any of !, ?, mut, changed and modified; is a comma "
               "missing?";
    if ((modifiers & MODIFIED) && (modifiers & (NOT | OPTIONAL | CHANGED)))
        return "modified cannot be combined with !, ? or changed";
    if ((modifiers & MODIFIED) && query->kind >= QUERY_SCOPE)
        return "a scope cannot have modified; observe TW_MODIFIED";
    if ((modifiers & NOT) && modifiers != NOT)
        return "! cannot be combined with ?, mut or changed";
    if ((modifiers & OPTIONAL) && (modifiers & CHANGED))
        return "? cannot be combined with changed";
    if (is_choice && (modifiers & (NOT | OPTIONAL)))
        return "an alternative cannot have ! or ?";
    if ((modifiers & CHANGED) && query->kind >= QUERY_SCOPE)
        return "a scope cannot have changed";
    if (query->kind >= QUERY_SCOPE && (is_choice || (modifiers & OPTIONAL)) &&
        strcmp(name, query->store->local->layout.name) == 0)
        return "a scope has either local entities or others, so tw_local cannot be optional";
    if (query->kind == QUERY_EXACT && (is_choice || (modifiers & (NOT | OPTIONAL))))
        return "an exact scope lists plain names";
    return NULL;
}

static tw_status add_term(tw_query *query, const char *name, unsigned modifiers, bool is_choice,
                          struct error *error)
{
    const uint64_t bit = (uint64_t)1 << query->terms.count;

    if (!array_push(&query->terms, (struct term){.name = name}))
        return error_no_memory(error);
    if (is_choice)
        array_last(&query->choices) |= bit;
    else if (modifiers & NOT)
        query->excluded |= bit;
    else if (!(modifiers & OPTIONAL))
        query->required |= bit;
    query->needs_local |=
        (query->required & bit) && strcmp(name, query->store->local->layout.name) == 0;
    query->writable |= modifiers & MUT ? bit : 0;
    query->changed |= modifiers & CHANGED ? bit : 0;
    query->modified |= modifiers & MODIFIED ? bit : 0;
    return TW_OK;
}

static tw_status add_via(tw_query *query, const char *name, const char *link, unsigned modifiers,
                         struct error *error)
{
    const struct via_term via = {.name = name,
                                 .link = strcmp(link, "parent") == 0 ? NULL : link,
                                 .is_excluded = modifiers & NOT,
                                 .is_optional = modifiers & OPTIONAL,
                                 .link_term = (uint32_t)query->terms.count};

    if (!array_push(&query->via, via))
        return error_no_memory(error);
    return via.link ? add_term(query, link, modifiers ? OPTIONAL : 0, false, error) : TW_OK;
}

static tw_status parse_term(tw_query *query, char *text, bool is_choice, struct error *error)
{
    const char *link = take_via(text);
    unsigned modifiers = 0;

    for (unsigned next = take_modifier(&text); next; next = take_modifier(&text)) {
        if (modifiers & next)
            return error_set(error, TW_BAD_INPUT, "a modifier is repeated before \"%s\"", text);
        modifiers |= next;
    }

    const char *fault = link ? fault_in_via(query, link, modifiers, is_choice) : NULL;
    fault = fault ? fault : fault_in(query, text, modifiers, is_choice);
    if (fault)
        return *text ? error_set(error, TW_BAD_INPUT, "at \"%s\": %s", text, fault)
                     : error_set(error, TW_BAD_INPUT, "%s", fault);
    if (query->terms.count == MAX_TERMS || query->via.count == MAX_TERMS)
        return error_set(error, TW_BAD_INPUT, "a query names at most %d components", MAX_TERMS);
    return link ? add_via(query, text, link, modifiers, error)
                : add_term(query, text, modifiers, is_choice, error);
}

static tw_status check_contradictions(const tw_query *query, struct error *error)
{
    for (size_t a = 0; a < query->terms.count; a++) {
        for (size_t b = 0; (query->excluded >> a & 1) && b < query->terms.count; b++) {
            if ((query->required >> b & 1) &&
                strcmp(query->terms.items[a].name, query->terms.items[b].name) == 0)
                return error_set(error, TW_BAD_INPUT, "\"%s\" is both required and excluded",
                                 query->terms.items[a].name);
        }
    }
    return TW_OK;
}

tw_status query_parse(tw_query *query, struct error *error)
{
    query->words = text_copy(query->text);
    if (!query->words)
        return error_no_memory(error);

    char *rest = text_trim(query->words);
    if (!*rest)
        return TW_OK;
    for (char *item = text_next_item(&rest, ','); item; item = text_next_item(&rest, ',')) {
        const bool is_choice = strchr(item, '|') != NULL;

        if (is_choice && !array_push(&query->choices, 0))
            return error_no_memory(error);
        for (char *term = text_next_item(&item, '|'); term; term = text_next_item(&item, '|')) {
            if (parse_term(query, term, is_choice, error))
                return error->status;
        }
    }
    return check_contradictions(query, error);
}
