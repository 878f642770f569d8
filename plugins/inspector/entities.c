/* Finding entities, a page at a time. */
#include "api.h"

#include <string.h>

enum { DEFAULT_PAGE = 50, LARGEST_PAGE = 500 };

struct page {
    uint64_t offset;
    uint64_t limit;
    uint64_t total; /* the matches so far */
    json_t *entities;
};

static json_t *summary_json(tw_context *tw, tw_entity entity)
{
    return json_pack("{so so so}", "id", handle_json(entity), "name",
                     text_json(tw_name(tw, entity)), "components",
                     component_names_json(tw, entity));
}

/* Counts them all, but touches only those that fall on the page. */
static void add_matches(tw_context *tw, struct page *page, const tw_entity *entities, size_t count)
{
    const uint64_t first = page->offset > page->total ? page->offset - page->total : 0;

    for (uint64_t i = first; i < count && page->total + i < page->offset + page->limit; i++)
        list_append(&page->entities, summary_json(tw, entities[i]));
    page->total += count;
}

static void add_named(tw_context *tw, struct page *page, const tw_batch *batch, const char *part,
                      tw_entity handle)
{

    for (size_t i = 0; i < batch->count; i++) {
        const char *name = tw_name(tw, batch->entities[i]);

        if (tw_same(batch->entities[i], handle) || (name && strcasestr(name, part)))
            add_matches(tw, page, &batch->entities[i], 1);
    }
}

struct reply api_entities(tw_context *tw, const struct request *request)
{
    const char *terms = request_text(request, "query");
    const char *name = request_text(request, "name");
    struct page page = {.limit = DEFAULT_PAGE};

    if (!request_number(tw, request, "offset", 0, UINT32_MAX, &page.offset))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"offset\" must be a whole number below 2^32");
    if (!request_number(tw, request, "limit", 0, LARGEST_PAGE, &page.limit))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"limit\" must be from 0 to %d", LARGEST_PAGE);

    tw_query *query = tw_query_new(tw, terms ? terms : "");
    if (!query)
        return reply_error(MHD_HTTP_BAD_REQUEST, "%s", tw_error(tw));

    const tw_entity handle = request_handle(tw, request, "name");
    page.entities = json_array();
    for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch)) {
        if (name && *name)
            add_named(tw, &page, batch, name, handle);
        else
            add_matches(tw, &page, batch->entities, batch->count);
    }
    tw_query_free(tw, query);
    return reply_with(json_pack("{sI sI so}", "total", (json_int_t)page.total, "offset",
                                (json_int_t)page.offset, "entities", page.entities));
}
