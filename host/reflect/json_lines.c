#include "reflect/json_lines.h"

#include "reflect/json_tokens.h"

#include <xxhash.h>

enum { ROOT_PATH = 1 };

/* A walk through the text, in step with one through the tree, which keeps the order of members. */
struct walk {
    const char *at;
    size_t line;
    struct map *lines;
};

/* Never zero, which no key of a map may be. */
static uint64_t extend_path(uint64_t path, const char *key, size_t index)
{
    return (key ? XXH3_64bits_withSeed(key, strlen(key), path)
                : XXH3_64bits_withSeed(&index, sizeof index, path)) |
           1;
}

static uint64_t path_of(const struct place *place)
{
    return place->outer ? extend_path(path_of(place->outer), place->key, place->index) : ROOT_PATH;
}

/* Stops at the next key, value or bracket. */
static void skip_separators(struct walk *walk)
{
    for (; *walk->at && strchr(JSON_SPACES ",:", *walk->at); walk->at++)
        walk->line += *walk->at == '\n';
}

static void skip_token(struct walk *walk)
{
    walk->at += token_length(walk->at);
    skip_separators(walk);
}

/* The parser has limited the depth. */
static bool note_lines(struct walk *walk, json_t *json, uint64_t path, bool has_key)
{
    struct map_entry *entry = map_insert(walk->lines, path);
    const char *key = NULL;
    json_t *member = NULL;

    if (!entry)
        return false;
    entry->number = walk->line;
    if (has_key)
        skip_token(walk);
    skip_token(walk);
    json_object_foreach(json, key, member) {
        if (!note_lines(walk, member, extend_path(path, key, 0), true))
            return false;
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        if (!note_lines(walk, json_array_get(json, i), extend_path(path, NULL, i), false))
            return false;
    }
    if (json_is_object(json) || json_is_array(json))
        skip_token(walk);
    return true;
}

size_t document_line(struct json_document *document, const struct place *place)
{
    if (!document->lines.count) {
        struct walk walk = {document->text, 1, &document->lines};

        skip_separators(&walk);
        if (!note_lines(&walk, document->root, ROOT_PATH, false))
            map_free(&document->lines);
    }
    for (; place; place = place->outer) {
        const struct map_entry *entry = map_find(&document->lines, path_of(place));

        if (entry)
            return entry->number;
    }
    return 0;
}
