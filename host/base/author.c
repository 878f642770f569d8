#include "base/author.h"

#include "base/text.h"

static struct author *add(struct authors *authors, const struct author *model)
{
    struct author *author = NULL;

    if (array_reserve_more(&authors->all, 1))
        author = memory_duplicate(model, sizeof *model);
    if (author)
        array_put(&authors->all, author);
    return author;
}

struct author *authors_intern(struct authors *authors, owner_id owner, const char *plugin,
                              const char *kind, const char *name)
{
    char *joined = text_format("%u %s %s", owner, kind, name);
    const char *key = joined ? text_intern(&authors->texts, joined) : NULL;
    const struct author model = {
        .owner = owner,
        .plugin = text_intern(&authors->texts, plugin),
        .kind = text_intern(&authors->texts, kind),
        .name = text_intern(&authors->texts, name),
    };

    memory_free(joined);
    if (!key || !model.plugin || !model.kind || !model.name)
        return NULL;

    struct map_entry *entry = map_insert_text(&authors->by_key, key);
    if (entry && !entry->pointer) {
        struct map_entry *named = map_insert_text(&authors->by_name, model.name);
        struct author *author = named ? add(authors, &model) : NULL;

        if (author) {
            author->root = author;
            author->namesake = named->pointer;
            named->pointer = author;
        }
        entry->pointer = author;
    }
    return entry ? entry->pointer : NULL;
}

struct author *authors_chain(struct authors *authors, struct author *author, struct author *after)
{
    struct author model = *author;
    struct map_entry *entry = map_insert(&author->variants, (uintptr_t)after);

    model.after = after;
    model.variants = model.namesakes = (struct map){0};
    if (entry && !entry->pointer)
        entry->pointer = add(authors, &model);
    return entry && entry->pointer ? entry->pointer : author;
}

void authors_free(struct authors *authors)
{
    for (size_t i = 0; i < authors->all.count; i++) {
        map_free(&authors->all.items[i]->variants);
        map_free(&authors->all.items[i]->namesakes);
        memory_free(authors->all.items[i]);
    }
    array_free(&authors->all);
    map_free(&authors->by_key);
    map_free(&authors->by_name);
    text_pool_free(&authors->texts);
}
