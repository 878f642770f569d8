/* A process reads the entries that it is dealt. It also reads, but does not make, each entry that
 * some text in those could refer to. It goes through the files again for each of these steps, so
 * that it need keep nothing about the other entries. */
#include "scene/excerpt.h"

#include "scene/dealer.h"

/* Beyond this, what is left out of a line is not made up with spaces. */
enum { KEPT_COLUMNS = 4096 };

struct cutter {
    struct outline outline;
    struct dealer dealer;
    /* By the hash of a name: the number of the last file that may refer to it, counted from 1. */
    struct map mentions;
};

/* Whoever reads a file must read its world entity, and what is wrong. */
static struct portion portion_of(struct cutter *cutter, size_t file,
                                 const struct outline_entry *entry)
{
    const struct portion dealt = dealer_deal(&cutter->dealer, file, entry);

    return entry->is_wrong || entry->key == cutter->outline.files.items[file].global
               ? (struct portion){0, MAX_TREE_ENTITIES}
               : dealt;
}

/* Only the layouts say which strings are references, so it takes each that is not a key for one. */
static void note_mentions(struct cutter *cutter, size_t file, size_t start, size_t end)
{
    struct json_scanner *scanner = &cutter->outline.files.items[file].scanner;

    scanner->at = start;
    for (struct json_token token = scanner_next(scanner); token.first && token.start < end;) {
        const struct json_token next = scanner_next(scanner);
        const char *text = next.first == ':' ? NULL : scanner_text(scanner, token);
        const struct meanings meanings = text ? outline_meanings(text) : (struct meanings){0};

        for (size_t i = 0; text && i < MEANINGS; i++) {
            struct map_entry *mention = map_insert(&cutter->mentions, meanings.hashes[i]);

            scanner->lacks_memory |= !mention;
            if (mention)
                mention->number = file + 1;
        }
        token = next;
    }
}

/* It needs its own keys, since the parser can refuse one that appears twice only if it has both. */
static void note_needs(struct cutter *cutter, size_t number)
{
    struct outline_file *file = &cutter->outline.files.items[number];

    note_mentions(cutter, number, 0, file->start);
    for (struct outline_entry entry = {0}; outline_next(file, &entry);) {
        if (!portion_of(cutter, number, &entry).count)
            continue;
        note_mentions(cutter, number, entry.start, entry.end);
        file->scanner.lacks_memory |= entry.key && !map_insert(&file->needed, entry.key);
    }
    note_mentions(cutter, number, file->end, file->scanner.file.size);
}

static bool is_mentioned_from(const struct cutter *cutter, uint64_t hash, size_t file)
{
    const struct map_entry *mention = map_find(&cutter->mentions, hash);

    return mention && mention->number > file;
}

/* Two entries with one name are enough to show that it is ambiguous, so `namesakes` counts them. */
static bool is_needed(const struct cutter *cutter, size_t number, const struct outline_entry *entry,
                      struct map *namesakes)
{
    struct outline_file *file = &cutter->outline.files.items[number];

    if (is_mentioned_from(cutter, entry->name, number + 1)) {
        struct map_entry *seen = map_insert(namesakes, entry->name);

        file->scanner.lacks_memory |= !seen;
        if (seen && seen->number++ < 2)
            return true;
    }
    return map_find(&file->needed, entry->key) || is_mentioned_from(cutter, entry->key, number);
}

struct copier {
    struct text_file *file;
    struct excerpt *excerpt;
    size_t at;
    uint32_t line; /* of the excerpt */
    size_t column;
    size_t spaces; /* at the end of the text, in place of what was left out */
};

/* A line of which nothing is left goes too. */
static bool end_line(struct copier *copier)
{
    byte_array *text = &copier->excerpt->text;

    text->count -= copier->spaces;
    copier->column = copier->spaces = 0;
    if (text->count && array_last(text) == '\n')
        return selection_skip_line(&copier->excerpt->selection, copier->line);
    copier->line++;
    return array_push(text, '\n');
}

/* Goes on to `end`. What it leaves out keeps the columns of what follows. */
static bool copy_until(struct copier *copier, size_t end, bool keeps)
{
    byte_array *text = &copier->excerpt->text;
    bool has_room = true;

    for (; has_room && copier->at < end; copier->at++) {
        const unsigned char byte = text_file_at(copier->file, copier->at);
        const bool starts_letter = (byte & 0xC0) != 0x80;

        copier->column += starts_letter;
        if (byte == '\n' || byte == '\r') {
            has_room = (byte == '\r' && text_file_at(copier->file, copier->at + 1) == '\n') ||
                       end_line(copier);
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

static bool copy_needed(struct cutter *cutter, size_t number, struct excerpt *excerpt)
{
    struct outline_file *file = &cutter->outline.files.items[number];
    struct copier copier = {.file = &file->scanner.file, .excerpt = excerpt, .line = 1};
    struct map namesakes = {0};
    bool has_room = copy_until(&copier, file->start, true), is_after_wrong = false;

    for (struct outline_entry entry = {0}; has_room && outline_next(file, &entry);) {
        const struct portion portion = portion_of(cutter, number, &entry);
        /* The parser finds what is missing from an entry only where the next begins. */
        const bool keeps =
            is_needed(cutter, number, &entry, &namesakes) || portion.count || is_after_wrong;

        has_room = copy_until(&copier, entry.start, keeps && excerpt->selection.portions.count) &&
                   copy_until(&copier, entry.end, keeps) &&
                   (!keeps || array_push(&excerpt->selection.portions, portion));
        is_after_wrong = entry.is_wrong;
    }
    map_free(&namesakes);
    return has_room && copy_until(&copier, copier.file->size, true);
}

/* The names that are unclear in a file's excerpt are so in the next, with those of its children. */
static bool pass_on_unclear(struct cutter *cutter, size_t file, struct excerpt *excerpt)
{
    const struct map *names = &excerpt->selection.unclear_names;
    struct map *next = &excerpt[1].selection.unclear_names;

    for (const struct map_entry *name = NULL; (name = map_next(names, name));) {
        if (!map_insert(next, name->key))
            return false;
    }
    outline_find_children(&cutter->outline.files.items[file], &cutter->mentions, next);
    return true;
}

tw_status excerpts_cut(const char *const *paths, size_t count, struct share share,
                       excerpt_array *excerpts, struct error *error)
{
    struct cutter cutter = {0};
    tw_status status = array_extend(excerpts, count) ? TW_OK : error_no_memory(error);

    for (size_t i = 0; !status && i < count; i++) {
        status = outline_add(&cutter.outline, paths[i], error);
        /* It waits for the file's turn, since a snapshot loads in spite of a spoilt scene. */
        if (status == TW_BAD_INPUT) {
            excerpts->items[i].refusal = *error;
            status = TW_OK;
        }
    }
    if (!status && !dealer_init(&cutter.dealer, &cutter.outline, share))
        status = error_no_memory(error);

    const struct dealer fresh = cutter.dealer;
    for (size_t i = 0; !status && i < count; i++)
        note_needs(&cutter, i);
    cutter.dealer = fresh;
    for (size_t i = 0; !status && i < count; i++) {
        struct json_scanner *scanner = &cutter.outline.files.items[i].scanner;
        struct excerpt *excerpt = &excerpts->items[i];

        excerpt->selection.path = paths[i];
        excerpt->file_hash = text_file_hash(&scanner->file);

        const bool has_room = copy_needed(&cutter, i, excerpt) &&
                              (i + 1 == count || pass_on_unclear(&cutter, i, excerpt));
        status = has_room ? scanner_check(scanner, error) : error_no_memory(error);
    }
    outline_free(&cutter.outline);
    array_free(&cutter.dealer.branches);
    map_free(&cutter.mentions);
    return status;
}

void excerpts_free(excerpt_array *excerpts)
{
    for (size_t i = 0; i < excerpts->count; i++) {
        array_free(&excerpts->items[i].text);
        selection_free(&excerpts->items[i].selection);
    }
    array_free(excerpts);
}
