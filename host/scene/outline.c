#include "scene/outline.h"

#include "reflect/value_reader.h"
#include "scene/scenes.h"

#include <stdlib.h>
#include <xxhash.h>

static uint64_t hash_bytes(const char *text, size_t length)
{
    return XXH3_64bits(text, length) | 1;
}

uint64_t outline_hash(const char *name)
{
    return name ? hash_bytes(name, strlen(name)) : 0;
}

struct meanings outline_meanings(const char *reference)
{
    const char *path = reference + (*reference == '/');

    return (struct meanings){
        {outline_hash(reference), outline_hash(path), hash_bytes(path, strcspn(path, "/"))}};
}

const char *outline_text_at(struct outline_file *file, size_t offset)
{
    file->scanner.at = offset;
    return scanner_text(&file->scanner, scanner_next(&file->scanner));
}

static int nesting_of(struct json_token token)
{
    return (token.first == '{' || token.first == '[') - (token.first == '}' || token.first == ']');
}

static bool is_text(const char *text, const char *word)
{
    return text && !strcmp(text, word);
}

/* One that is wrong counts as 1, and the reader of the entry refuses it. */
static uint32_t count_of(struct json_scanner *scanner, struct json_token token)
{
    json_t *json = scanner_value(scanner, token);
    uint32_t count = 0;
    struct error unused;

    if (json && value_read_count(json, MAX_TREE_ENTITIES, &count, NULL, &unused))
        count = 0;
    json_decref(json);
    return count ? count : 1;
}

static void note_member(struct json_scanner *scanner, struct json_token key,
                        struct json_token value, struct outline_entry *entry)
{
    const char *text = scanner_text(scanner, key);

    if (is_text(text, "count"))
        entry->count = count_of(scanner, value);
    else if (is_text(text, "parent") && value.first == '"')
        entry->stray_parent_at = (uint32_t)value.start;
    else if (is_text(text, "name") && value.first == '"')
        entry->name = outline_hash(scanner_text(scanner, value));
}

/* Whether the list has a tag that no earlier entry has. It leaves the scanner where it is. */
static bool has_new_tag(struct json_scanner *scanner, struct map *tags)
{
    const size_t known = tags->count, start = scanner->at;

    for (struct json_token token = scanner_next(scanner);
         (token.first == '"' || token.first == ',') && tags->count < MAX_TYPES;
         token = scanner_next(scanner)) {
        const char *tag = scanner_text(scanner, token);

        scanner->lacks_memory |= tag && !map_insert(tags, outline_hash(tag));
    }
    scanner->at = start;
    return tags->count > known;
}

/* An entry with a parent has counted as a stray until now. */
static void note_ancestors(struct outline_file *file, struct outline_entry *entry)
{
    const uint64_t parent =
        entry->stray_parent_at ? outline_hash(outline_text_at(file, entry->stray_parent_at)) : 0;

    if (entry->start == file->start || !parent)
        file->ancestors.count = 0;
    while (file->ancestors.count && array_last(&file->ancestors) != parent)
        file->ancestors.count--;
    entry->follows = file->ancestors.count > 0;
    if (entry->follows)
        entry->stray_parent_at = 0;
    file->scanner.lacks_memory |= !array_push(&file->ancestors, entry->key);
}

/* It ends at a comma, a bracket, or the end of the text. `tags` may be null. */
static struct outline_entry scan_entry(struct outline_file *file, uint32_t start, struct map *tags)
{
    static const char well_formed[] = "\":{";
    struct json_scanner *scanner = &file->scanner;
    struct outline_entry entry = {.start = start, .count = 1};
    struct json_token token, before[2] = {0};
    size_t outer_tokens = 0;

    scanner->at = start;
    for (int depth = 0; (token = scanner_next(scanner)).first; depth += nesting_of(token)) {
        if (!depth && (token.first == ',' || nesting_of(token) < 0))
            break;
        if (!depth && !outer_tokens)
            entry.key = entry.name = outline_hash(scanner_text(scanner, token));
        if (!depth)
            entry.is_wrong |= token.first != well_formed[smaller(outer_tokens++, 3)];
        else if (depth == 1 && before[0].first == ':')
            note_member(scanner, before[1], token, &entry);
        if (tags && token.first == '[' && before[0].first == ':' &&
            is_text(scanner_text(scanner, before[1]), "tags"))
            entry.has_new_tag |= has_new_tag(scanner, tags);
        before[1] = before[0];
        before[0] = token;
    }
    entry.is_wrong |= outer_tokens != strlen(well_formed) || !token.first;
    entry.end = (uint32_t)token.start;
    note_ancestors(file, &entry);
    return entry;
}

bool outline_next(struct outline_file *file, struct outline_entry *entry)
{
    if (entry->end >= file->end)
        return false;
    *entry = scan_entry(file, entry->end ? entry->end + 1 : file->start, NULL);
    return true;
}

static int by_hash(const void *first, const void *second)
{
    const struct outline_parent *a = first, *b = second;

    return (a->hash > b->hash) - (a->hash < b->hash);
}

static void drop_repeated_parents(struct outline_file *file)
{
    size_t kept = 0;

    array_sort(&file->parents, by_hash);
    for (size_t i = 0; i < file->parents.count; i++) {
        if (!kept || file->parents.items[kept - 1].hash != file->parents.items[i].hash)
            file->parents.items[kept++] = file->parents.items[i];
    }
    file->parents.count = kept;
}

static void note_parent(struct outline_file *file, const char *name)
{
    const struct meanings meanings = outline_meanings(name);

    if (file->parents.count + MEANINGS > file->parents.capacity) {
        drop_repeated_parents(file);
        /* With less to spare, it would soon have to sort again. */
        if (!array_reserve_more(&file->parents, file->parents.count / 2 + MEANINGS)) {
            file->scanner.lacks_memory = true;
            return;
        }
    }
    for (size_t i = 0; i < MEANINGS; i++) {
        if (!file->parents.count || array_last(&file->parents).hash != meanings.hashes[i])
            array_put(&file->parents, (struct outline_parent){.hash = meanings.hashes[i]});
    }
}

/* It leaves the scanner after the bracket that ends them. */
static void scan_entries(struct outline *outline, struct outline_file *file)
{
    struct json_scanner *scanner = &file->scanner;

    file->start = (uint32_t)scanner->at;
    do {
        const struct outline_entry entry = scan_entry(file, (uint32_t)scanner->at, &outline->tags);
        const char *parent =
            entry.stray_parent_at ? outline_text_at(file, entry.stray_parent_at) : NULL;

        if (parent)
            note_parent(file, parent);
        if (entry.has_new_tag && entry.key)
            scanner->lacks_memory |= !map_insert(&file->needed, entry.key);
        outline->places += entry.follows || entry.stray_parent_at ? 1 : entry.count;
        scanner->at = file->end = entry.end;
    } while (scanner_next(scanner).first == ',' && !scanner->lacks_memory);
}

static void scan_file(struct outline *outline, struct outline_file *file)
{
    struct json_scanner *scanner = &file->scanner;
    struct json_token token, before[2] = {0};

    for (int depth = 0; (token = scanner_next(scanner)).first; before[0] = token) {
        const char *key =
            depth == 1 && before[0].first == ':' ? scanner_text(scanner, before[1]) : NULL;

        if (is_text(key, "worldEntity"))
            file->global = outline_hash(scanner_text(scanner, token));
        if (token.first == '{' && !file->start && is_text(key, "entities"))
            scan_entries(outline, file);
        else
            depth += nesting_of(token);
        before[1] = before[0];
    }
}

tw_status outline_add(struct outline *outline, const char *path, struct error *error)
{
    if (!array_push(&outline->files, (struct outline_file){0}))
        return error_no_memory(error);

    struct outline_file *file = &array_last(&outline->files);
    if (text_file_open(&file->scanner.file, path, MAX_SCENE_BYTES, error))
        return error->status;
    scan_file(outline, file);
    drop_repeated_parents(file);
    array_shrink(&file->parents);
    outline->parents += file->parents.count;
    return file->scanner.lacks_memory ? error_no_memory(error) : TW_OK;
}

struct outline_parent *outline_find_parent(const struct outline_file *file, uint64_t hash)
{
    const struct outline_parent wanted = {.hash = hash};

    return file->parents.count
               ? bsearch(&wanted, file->parents.items, file->parents.count, sizeof wanted, by_hash)
               : NULL;
}

/* In the object that has just begun. It leaves the scanner where it is. */
static void note_children(struct json_scanner *scanner, const struct map *names, struct map *keys)
{
    const size_t start = scanner->at;
    struct json_token token;

    for (int depth = 1; depth && (token = scanner_next(scanner)).first;
         depth += nesting_of(token)) {
        const char *name = depth == 1 ? scanner_text(scanner, token) : NULL;

        if (name && map_find(names, outline_hash(name)))
            scanner->lacks_memory |= !map_insert(keys, selection_key(name));
    }
    scanner->at = start;
}

void outline_find_children(struct outline_file *file, const struct map *names, struct map *keys)
{
    struct json_scanner *scanner = &file->scanner;
    struct json_token token, before[2] = {0};

    scanner->at = 0;
    for (int depth = 0; (token = scanner_next(scanner)).first; depth += nesting_of(token)) {
        if (token.first == '{' && depth <= 2 * MAX_TREE_DEPTH + 4 && before[0].first == ':' &&
            is_text(scanner_text(scanner, before[1]), "children"))
            note_children(scanner, names, keys);
        before[1] = before[0];
        before[0] = token;
    }
}

void outline_free(struct outline *outline)
{
    for (size_t i = 0; i < outline->files.count; i++) {
        scanner_close(&outline->files.items[i].scanner);
        map_free(&outline->files.items[i].needed);
        array_free(&outline->files.items[i].parents);
        array_free(&outline->files.items[i].ancestors);
    }
    array_free(&outline->files);
    map_free(&outline->tags);
}
