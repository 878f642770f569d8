#include "io/saved_author.h"

void author_write(struct writer *out, const struct author *author)
{
    write_text(out, author->plugin);
    write_text(out, author->kind);
    write_text(out, author->name);
}

struct author *authors_read(struct authors *authors, struct reader *in)
{
    const char *plugin = read_text(in);
    const char *kind = read_text(in);
    const char *name = read_text(in);
    struct author *oldest = NULL;
    owner_id owner = HOST_OWNER;

    for (struct author *at = map_get_text(&authors->by_name, name); at; at = at->namesake) {
        if (strcmp(at->plugin, plugin) == 0 && strcmp(at->kind, kind) == 0)
            oldest = at;
    }
    if (oldest)
        return oldest;
    for (size_t i = 0; i < authors->all.count; i++) {
        if (strcmp(authors->all.items[i]->plugin, plugin) == 0)
            owner = authors->all.items[i]->owner;
    }

    struct author *author =
        reader_ok(in) ? authors_intern(authors, owner, plugin, kind, name) : NULL;
    if (!author)
        reader_no_memory(in);
    return author;
}
