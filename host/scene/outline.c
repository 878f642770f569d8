#include "scene/outline.h"

#include "reflect/value_reader.h"
#include "scene/scenes.h"

#include <xxhash.h>

/* A file's own references go by the keys of its entries, and later files' by their entities. */
enum name_kind { ENTRY_KEY, ENTITY_NAME };

struct scan {
    struct outline *outline;
    struct outline_file *file;
    struct json_scanner *scanner;
    bool has_successors;
};

/* Its lowest bit is the kind. */
static uint64_t hash_bytes(const char *text, size_t length, enum name_kind kind)
{
    return XXH3_64bits(text, length) << 1 | kind;
}

static uint64_t hash_of(const char *text, enum name_kind kind)
{
    return text ? hash_bytes(text, strlen(text), kind) : 0;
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
                        struct json_token value, struct outline_entry *entry, uint64_t *entity_name)
{
    const char *text = scanner_text(scanner, key);

    if (is_text(text, "count"))
        entry->portion.count = count_of(scanner, value);
    else if (is_text(text, "parent") && value.first == '"')
        entry->parent_at = (uint32_t)value.start;
    else if (is_text(text, "name") && value.first == '"')
        *entity_name = hash_of(scanner_text(scanner, value), ENTITY_NAME);
}

/* Whether the list has a tag that no earlier entry has. It leaves the scanner where it is. */
static bool has_new_tag(const struct scan *scan)
{
    struct json_scanner *scanner = scan->scanner;
    struct map *tags = &scan->outline->tags;
    const size_t known = tags->count, start = scanner->at;

    for (struct json_token token = scanner_next(scanner);
         (token.first == '"' || token.first == ',') && tags->count < MAX_TYPES;
         token = scanner_next(scanner)) {
        const char *tag = scanner_text(scanner, token);

        scanner->lacks_memory |= tag && !map_insert(tags, hash_of(tag, ENTITY_NAME));
    }
    scanner->at = start;
    return tags->count > known;
}

/* Given the tokens up to the present one, which is `depth` brackets deep. It leaves the scanner
 * where it is. */
static void note_any_children(const struct scan *scan, const struct json_token before[2],
                              struct json_token token, int depth)
{
    struct json_scanner *scanner = scan->scanner;
    const size_t start = scanner->at;

    if (!scan->has_successors || token.first != '{' || depth > 2 * MAX_TREE_DEPTH + 2 ||
        before[0].first != ':' || !is_text(scanner_text(scanner, before[1]), "children"))
        return;
    for (int inner = 1; inner && (token = scanner_next(scanner)).first;
         inner += nesting_of(token)) {
        const char *name = inner == 1 ? scanner_text(scanner, token) : NULL;

        scanner->lacks_memory |= name && !map_insert(&scan->file->child_names, selection_key(name));
    }
    scanner->at = start;
}

static void add_entry(const struct scan *scan, struct outline_entry entry, const uint64_t *hashes)
{
    const uint32_t number = (uint32_t)scan->outline->entries.count;

    /* The parser finds what is missing from an entry only where the next begins. */
    entry.is_wanted |= number > scan->file->first && array_last(&scan->outline->entries).is_for_all;

    bool is_added = array_push(&scan->outline->entries, entry);

    for (size_t kind = 0; is_added && kind <= scan->has_successors; kind++)
        is_added = array_push(&scan->file->names, (struct outline_name){hashes[kind], number});
    scan->scanner->lacks_memory |= !is_added;
}

/* Returns the token that ends the entry: a comma, a bracket, or the end of the text. */
static struct json_token scan_entry(const struct scan *scan)
{
    static const char well_formed[] = "\":{";
    struct json_scanner *scanner = scan->scanner;
    struct outline_entry entry = {.start = (uint32_t)scanner->at, .portion.count = 1};
    struct json_token token, before[2] = {0};
    uint64_t hashes[2] = {0};
    size_t outer_tokens = 0;

    for (int depth = 0; (token = scanner_next(scanner)).first; depth += nesting_of(token)) {
        if (!depth && (token.first == ',' || nesting_of(token) < 0))
            break;
        if (!depth && !outer_tokens) {
            const char *key = scanner_text(scanner, token);

            hashes[ENTRY_KEY] = hash_of(key, ENTRY_KEY);
            hashes[ENTITY_NAME] = hash_of(key, ENTITY_NAME);
        }
        if (!depth)
            entry.is_for_all |= token.first != well_formed[smaller(outer_tokens++, 3)];
        else if (depth == 1 && before[0].first == ':')
            note_member(scanner, before[1], token, &entry, &hashes[ENTITY_NAME]);
        if (token.first == '[' && before[0].first == ':' &&
            is_text(scanner_text(scanner, before[1]), "tags"))
            entry.is_wanted |= has_new_tag(scan);
        note_any_children(scan, before, token, depth);
        before[1] = before[0];
        before[0] = token;
    }
    entry.is_for_all |= outer_tokens != strlen(well_formed) || !token.first;
    add_entry(scan, entry, hashes);
    return token;
}

static void scan_entries(const struct scan *scan)
{
    struct json_token end;

    do
        end = scan_entry(scan);
    while (end.first == ',' && !scan->scanner->lacks_memory);
    scan->file->entries_end = end.start;
}

/* Returns the hash of the world entity's key. */
static uint64_t scan_file(const struct scan *scan)
{
    struct json_scanner *scanner = scan->scanner;
    struct json_token token, before[2] = {0};
    uint64_t global = 0;

    for (int depth = 0; (token = scanner_next(scanner)).first; before[0] = token) {
        const char *key =
            depth == 1 && before[0].first == ':' ? scanner_text(scanner, before[1]) : NULL;

        if (is_text(key, "worldEntity"))
            global = hash_of(scanner_text(scanner, token), ENTRY_KEY);
        if (token.first == '{' && !scan->file->entries_end && is_text(key, "entities"))
            scan_entries(scan);
        else
            depth += nesting_of(token);
        note_any_children(scan, before, token, depth);
        before[1] = before[0];
    }
    return global;
}

static int by_hash(const void *first, const void *second)
{
    const struct outline_name *a = first, *b = second;

    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash)
                              : (a->entry > b->entry) - (a->entry < b->entry);
}

static struct candidates find_hash(const struct outline_file *file, uint64_t hash)
{
    struct candidates found = {0};
    size_t first = 0;

    for (size_t end = file->names.count; first < end;) {
        const size_t middle = first + (end - first) / 2;

        if (file->names.items[middle].hash < hash)
            first = middle + 1;
        else
            end = middle;
    }
    while (found.count < MOST_CANDIDATES && first < file->names.count &&
           file->names.items[first].hash == hash)
        found.entries[found.count++] = file->names.items[first++].entry;
    return found;
}

/* The parser can refuse a key that appears twice only if it is given both. */
static void mark_duplicates(struct outline *outline, const struct outline_file *file)
{
    for (size_t i = 1; i < file->names.count; i++) {
        const struct outline_name *name = &file->names.items[i];

        if (!(name->hash & ENTITY_NAME) && name->hash == name[-1].hash)
            outline->entries.items[name->entry].is_for_all =
                outline->entries.items[name[-1].entry].is_for_all = true;
    }
}

bool outline_add(struct outline *outline, const char *path, bool has_successors)
{
    struct error error;

    if (!array_push(&outline->files, (struct outline_file){0}))
        return false;

    struct outline_file *file = &array_last(&outline->files);
    file->first = file->end = (uint32_t)outline->entries.count;
    if (text_file_open(&file->scanner.file, path, MAX_SCENE_BYTES, &error))
        return error.status != TW_NO_MEMORY;

    const uint64_t global =
        scan_file(&(struct scan){outline, file, &file->scanner, has_successors});
    file->end = (uint32_t)outline->entries.count;
    array_sort(&file->names, by_hash);
    mark_duplicates(outline, file);

    const struct candidates found = find_hash(file, global);
    if (found.count)
        outline->entries.items[found.entries[0]].is_for_all = true;
    return !file->scanner.lacks_memory;
}

size_t outline_end_of(const struct outline *outline, const struct outline_file *file,
                      uint32_t entry)
{
    return entry + 1 < file->end ? outline->entries.items[entry + 1].start - 1 : file->entries_end;
}

/* Tries the meanings in the order of references_find. */
struct candidates outline_find(const struct outline *outline, const struct outline_file *file,
                               const char *reference)
{
    const char *path = reference + (*reference == '/');
    const size_t lengths[] = {strlen(path), strcspn(path, "/")};
    const size_t tries = lengths[0] == lengths[1] ? 1 : 2;
    struct candidates found = {0};

    if (path != reference)
        found = find_hash(file, hash_of(reference, ENTRY_KEY));
    for (size_t i = 0; !found.count && i < tries; i++)
        found = find_hash(file, hash_bytes(path, lengths[i], ENTRY_KEY));
    for (size_t i = 0; i < tries; i++) {
        for (const struct outline_file *earlier = file;
             !found.count && earlier > outline->files.items;)
            found = find_hash(--earlier, hash_bytes(path, lengths[i], ENTITY_NAME));
    }
    return found;
}

void outline_free(struct outline *outline)
{
    for (size_t i = 0; i < outline->files.count; i++) {
        scanner_close(&outline->files.items[i].scanner);
        array_free(&outline->files.items[i].names);
        map_free(&outline->files.items[i].child_names);
    }
    array_free(&outline->files);
    array_free(&outline->entries);
    map_free(&outline->tags);
}
