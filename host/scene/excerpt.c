/* The trees of all the files are laid in a row, and each process takes a stretch of that. It also
 * reads, but does not make, each entry that some text in its own entries could refer to. */
#include "scene/excerpt.h"

#include "scene/outline.h"

/* Beyond this, what is left out of a line is not made up with spaces. */
enum { KEPT_COLUMNS = 4096 };

static uint32_t root_of(uint32_t *roots, uint32_t entry)
{
    while (roots[entry] != entry)
        entry = roots[entry] = roots[roots[entry]];
    return entry;
}

/* Whoever has an entry with an unknown parent, or a cycle of parents, will refuse it. */
static void join_parents(const struct outline *outline, struct outline_file *file, uint32_t *roots)
{
    for (uint32_t entry = file->first; entry < file->end; entry++) {
        file->scanner.at = outline->entries.items[entry].parent_at;

        const char *name =
            file->scanner.at ? scanner_text(&file->scanner, scanner_next(&file->scanner)) : NULL;
        const struct candidates parent =
            name ? outline_find(outline, file, name) : (struct candidates){0};
        if (parent.count)
            roots[entry] = root_of(roots, parent.entries[0]);
    }
}

/* How many of `count` places from `start` on lie before `end`. */
static uint32_t places_before(uint64_t start, uint32_t count, uint64_t end)
{
    return end > start ? (uint32_t)smaller(end - start, count) : 0;
}

/* A root has a place in the row for each copy, and then one for each entry below it. */
static void deal(const struct outline *outline, uint32_t *roots, struct share share)
{
    struct outline_entry *entries = outline->entries.items;
    const uint32_t count = (uint32_t)outline->entries.count;
    uint64_t total = 0, place = 0;

    for (uint32_t i = 0; i < count; i++) {
        roots[i] = root_of(roots, i);
        entries[roots[i]].portion.first += roots[i] != i; /* until it is dealt */
        total += roots[i] == i ? entries[i].portion.count : 1;
    }

    const uint64_t each = total / share.parts, rest = total % share.parts;
    const uint64_t start = each * share.part + smaller(share.part, rest);
    const uint64_t end = start + each + (share.part < rest);
    for (uint32_t i = 0; i < count; i++) {
        const struct portion whole = entries[i].portion;
        const uint32_t first = places_before(place, whole.count, start);

        if (roots[i] != i)
            continue;
        entries[i].portion =
            (struct portion){first, places_before(place, whole.count, end) - first};
        place += (uint64_t)whole.count + whole.first;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct portion of_root = entries[roots[i]].portion;

        if (roots[i] != i && (of_root.first || !of_root.count))
            entries[i].portion.count = 0;
    }
}

static bool deal_trees(const struct outline *outline, struct share share)
{
    uint32_t *roots = memory_zeroed(outline->entries.count + 1, sizeof *roots);

    if (!roots)
        return false;
    for (uint32_t i = 0; i < outline->entries.count; i++)
        roots[i] = i;
    for (size_t i = 0; i < outline->files.count; i++)
        join_parents(outline, &outline->files.items[i], roots);
    deal(outline, roots, share);
    memory_free(roots);
    return true;
}

static void note_if_unclear(const struct outline *outline, struct outline_file *file,
                            const char *text, struct selection *selection)
{
    const uint64_t key = selection_key(text);

    for (const struct outline_file *earlier = outline->files.items; earlier < file; earlier++) {
        if (map_find(&earlier->child_names, key))
            file->scanner.lacks_memory |= !map_insert(&selection->unclear_names, key);
    }
}

/* Only the layouts say which strings are references, so it takes each that is not a key for one. */
static void want_named(const struct outline *outline, struct outline_file *file, size_t start,
                       size_t end, struct selection *selection)
{
    struct json_scanner *scanner = &file->scanner;

    scanner->at = start;
    for (struct json_token token = scanner_next(scanner); token.first && token.start < end;) {
        const struct json_token next = scanner_next(scanner);
        const char *text = next.first == ':' ? NULL : scanner_text(scanner, token);
        const struct candidates found =
            text ? outline_find(outline, file, text) : (struct candidates){0};

        for (size_t i = 0; i < found.count; i++)
            outline->entries.items[found.entries[i]].is_wanted = true;
        if (text)
            note_if_unclear(outline, file, text, selection);
        token = next;
    }
}

static void want_references(const struct outline *outline, struct outline_file *file,
                            struct selection *selection)
{
    if (file->first < file->end)
        want_named(outline, file, 0, outline->entries.items[file->first].start, selection);
    for (uint32_t number = file->first; number < file->end; number++) {
        struct outline_entry *entry = &outline->entries.items[number];

        if (entry->is_for_all)
            entry->portion = (struct portion){0, MAX_TREE_ENTITIES};
        entry->is_wanted |= entry->portion.count > 0;
        if (entry->portion.count)
            want_named(outline, file, entry->start, outline_end_of(outline, file, number),
                       selection);
    }
    want_named(outline, file, file->entries_end, file->scanner.file.size, selection);
}

struct copier {
    struct text_file *file;
    byte_array *text;
    size_t at;
    size_t column;
    size_t spaces; /* at the end of the text, in place of what was left out */
};

/* Goes on to `end`. What it leaves out keeps its line ends, and the columns of what follows. */
static bool copy_until(struct copier *copier, size_t end, bool keeps)
{
    byte_array *text = copier->text;
    bool has_room = true;

    for (; has_room && copier->at < end; copier->at++) {
        const unsigned char byte = text_file_at(copier->file, copier->at);
        const bool starts_letter = (byte & 0xC0) != 0x80;

        copier->column += starts_letter;
        if (byte == '\n' || byte == '\r') {
            text->count -= copier->spaces;
            copier->column = copier->spaces = 0;
            has_room = (byte == '\r' && text_file_at(copier->file, copier->at + 1) == '\n') ||
                       array_push(text, '\n');
        } else if (keeps) {
            copier->spaces = 0;
            has_room = array_push(text, (char)byte);
        } else if (starts_letter && copier->column < KEPT_COLUMNS) {
            copier->spaces++;
            has_room = array_push(text, ' ');
        }
    }
    return has_room;
}

static bool copy_wanted(const struct outline *outline, struct outline_file *file,
                        struct excerpt *excerpt)
{
    struct copier copier = {.file = &file->scanner.file, .text = &excerpt->text};
    bool has_room = true;

    for (uint32_t number = file->first; has_room && number < file->end; number++) {
        const struct outline_entry *entry = &outline->entries.items[number];
        const bool keeps_comma = entry->is_wanted && excerpt->selection.portions.count;

        has_room = copy_until(&copier, entry->start, number == file->first || keeps_comma) &&
                   copy_until(&copier, outline_end_of(outline, file, number), entry->is_wanted) &&
                   (!entry->is_wanted || array_push(&excerpt->selection.portions, entry->portion));
    }
    return has_room && copy_until(&copier, copier.file->size, true);
}

tw_status excerpts_cut(const char *const *paths, size_t count, struct share share,
                       excerpt_array *excerpts, struct error *error)
{
    struct outline outline = {0};
    bool has_room = array_extend(excerpts, count);

    for (size_t i = 0; has_room && i < count; i++)
        has_room = outline_add(&outline, paths[i], i + 1 < count);

    tw_status status = has_room && deal_trees(&outline, share) ? TW_OK : error_no_memory(error);
    for (size_t i = 0; !status && i < count; i++)
        want_references(&outline, &outline.files.items[i], &excerpts->items[i].selection);
    for (size_t i = 0; !status && i < count; i++) {
        struct outline_file *file = &outline.files.items[i];

        excerpts->items[i].file_hash = text_file_hash(&file->scanner.file);
        status = copy_wanted(&outline, file, &excerpts->items[i])
                     ? scanner_check(&file->scanner, error)
                     : error_no_memory(error);
    }
    outline_free(&outline);
    return status;
}

void excerpts_free(excerpt_array *excerpts)
{
    for (size_t i = 0; i < excerpts->count; i++) {
        array_free(&excerpts->items[i].text);
        array_free(&excerpts->items[i].selection.portions);
        map_free(&excerpts->items[i].selection.unclear_names);
    }
    array_free(excerpts);
}
