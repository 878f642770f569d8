#include "ini/ini.h"

#include "base/quoted.h"
#include "base/text.h"

struct reader {
    struct ini *ini;
    struct problems *problems;
    char *rest;
    size_t line;
    size_t name_count;
    struct ini_section *section;
    bool skipping_section;
    /* The entry that an indented line would continue. It has no key if it is to be left out. */
    bool in_entry;
    struct ini_entry entry;
    size_t entry_indent;
    size_t entry_end; /* its last line so far */
    byte_array value;
};

const char *ini_keep(struct ini *ini, const char *text, struct problems *problems)
{
    const char *kept = text ? text_intern(&ini->texts, text) : NULL;

    problems_allocated(problems, kept != NULL);
    return kept;
}

const char *ini_origin(struct ini *ini, size_t line, struct problems *problems)
{
    char *text = text_format("%s:%zu", ini->path, line);
    const char *origin = ini_keep(ini, text, problems);

    memory_free(text);
    return origin;
}

#define complain(reader, ...)                                                                      \
    problems_at((reader)->problems, ini_origin((reader)->ini, (reader)->line, (reader)->problems), \
                __VA_ARGS__)

struct ini_section *ini_find_section(const struct ini *ini, const char *name)
{
    for (size_t i = 0; i < ini->sections.count; i++) {
        if (text_equal_ignoring_case(ini->sections.items[i].name, name))
            return &ini->sections.items[i];
    }
    return NULL;
}

struct ini_entry *ini_find_entry(const struct ini_section *section, const char *key)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        if (text_equal_ignoring_case(section->entries.items[i].key, key))
            return &section->entries.items[i];
    }
    return NULL;
}

static struct ini_section *add_section(struct ini *ini, const char *name, const char *origin,
                                       size_t line, struct problems *problems)
{
    const struct ini_section section = {
        .name = ini_keep(ini, name, problems), .origin = origin, .line = line};

    if (!problems_allocated(problems,
                            section.name && origin && array_push(&ini->sections, section)))
        return NULL;
    return &array_last(&ini->sections);
}

static void join_lines(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++) {
        if (*in != '\n')
            *out++ = *in;
        else if (in[1] != '\n')
            *out++ = ' ';
    }
    *out = '\0';
}

/* Overwrites `text`. */
static bool set_value(struct ini *ini, struct ini_entry *entry, char *text,
                      struct problems *problems)
{
    const char *start = text + quoted_space_length(text);

    if (*start == '"' && !quoted_length(start)) {
        problems_at(problems, entry->origin, "the quote in the value of \"%s\" is never closed",
                    entry->key);
        return false;
    }

    /* The lines before the value are kept, to count by. */
    const size_t blank = strspn(text, "\n");
    const char *stripped = quoted_strip(text + blank);
    memmove(text + blank, stripped, strlen(stripped) + 1);
    entry->written = ini_keep(ini, text, problems);
    join_lines(text + blank);
    entry->value = ini_keep(ini, text + blank, problems);
    return entry->written && entry->value;
}

static void finish_entry(struct reader *reader)
{
    struct ini_entry *entry = &reader->entry;

    if (!array_push(&reader->value, '\0'))
        problems_allocated(reader->problems, false);
    else if (entry->key && entry->origin &&
             set_value(reader->ini, entry, reader->value.items, reader->problems))
        problems_allocated(reader->problems, array_push(&reader->section->entries, *entry));
    *entry = (struct ini_entry){0};
    reader->value.count = 0;
    reader->in_entry = false;
}

/* A comment starts after a space, outside quotes. Where an item starts, "#f80" is that item. */
static char *cut_comment(char *value)
{
    bool item_starts = true;

    for (char *at = value; *at;) {
        const size_t space = quoted_space_length(at);

        at += space;
        const bool is_colour =
            item_starts && at[0] == '#' && at[1] && at[1] != '#' && !quoted_space_length(at + 1);
        if (!*at || ((space || at == value) && (*at == ';' || *at == '#') && !is_colour)) {
            *at = '\0';
            break;
        }

        const size_t quotation = item_starts ? quoted_length(at) : 0;
        item_starts = *at == ',';
        at += larger(quotation, 1);
    }
    return quoted_trim(value);
}

static void extend_value(struct reader *reader, char *text)
{
    bool allocated = true;

    for (; reader->entry_end < reader->line; reader->entry_end++)
        allocated = allocated && array_push(&reader->value, '\n');
    text = cut_comment(text);
    problems_allocated(reader->problems,
                       allocated && array_append(&reader->value, text, strlen(text)));
}

static bool count_name(struct reader *reader)
{
    if (++reader->name_count <= INI_MOST_NAMES)
        return true;
    complain(reader, "more than the limit of %d sections and keys", INI_MOST_NAMES);
    reader->rest = NULL;
    return false;
}

static void read_section(struct reader *reader, char *line)
{
    char *close = strchr(line, ']');

    reader->section = NULL;
    reader->skipping_section = true;
    if (!close) {
        complain(reader, "\"%.60s\" lacks its closing \"]\"", line);
        return;
    }
    *close = '\0';

    const char *name = quoted_strip(line + 1);
    const char *after = quoted_trim(close + 1);
    if (*after && *after != ';' && *after != '#')
        complain(reader, "\"%.60s\" follows [%s]; put it on a line of its own", after, name);
    if (!count_name(reader))
        return;
    reader->section = ini_find_section(reader->ini, name);
    if (reader->section)
        complain(reader, "section [%s] is already on line %zu", name, reader->section->line);
    else
        reader->section =
            add_section(reader->ini, name, ini_origin(reader->ini, reader->line, reader->problems),
                        reader->line, reader->problems);
}

static bool accept_key(struct reader *reader, const char *key)
{
    const struct ini_entry *earlier = reader->section ? ini_find_entry(reader->section, key) : NULL;

    if (!*key)
        complain(reader, "a value has no key before it");
    else if (strlen(key) > INI_LONGEST_KEY)
        complain(reader, "a key is longer than the limit of %d bytes", INI_LONGEST_KEY);
    else if (!reader->section && !reader->skipping_section)
        complain(reader, "\"%s\" comes before any section, such as [world]", key);
    else if (earlier)
        complain(reader, "\"%s\" is already set on line %zu", key, earlier->line);
    else
        return reader->section && count_name(reader);
    return false;
}

/* The bytes before the "=" or ":" that ends a key; all of them if a comment comes first. */
static size_t key_length(const char *line)
{
    const size_t length = strcspn(line, "=:");

    for (size_t i = 1; i < length; i++) {
        if (text_is_space(line[i - 1]) &&
            (line[i] == ';' || (line[i] == '#' && text_is_space(line[i + 1]))))
            return strlen(line);
    }
    return length;
}

static void read_key(struct reader *reader, char *line)
{
    char *separator = line + key_length(line);

    if (!*separator) {
        complain(reader,
                 "expected \"key = value\" or \"[section]\", not \"%.60s\"; a comment starts with "
                 "\";\", and a continued value is indented",
                 line);
        return;
    }
    *separator = '\0';

    const char *key = quoted_strip(line);
    if (accept_key(reader, key))
        reader->entry = (struct ini_entry){
            .key = ini_keep(reader->ini, key, reader->problems),
            .origin = ini_origin(reader->ini, reader->line, reader->problems),
            .line = reader->line,
        };
    extend_value(reader, separator + 1);
}

/* What follows the first word of a line, and the space after that. */
static const char *after_first_word(const char *line)
{
    const char *at = line + quoted_length(line);

    while (*at && !strchr("=:,/", *at) && !quoted_space_length(at))
        at++;
    return at + quoted_space_length(at);
}

/* The colons of "12:30", "C:\pond" and "http://pond" follow no key. */
static bool colon_is_in_a_value(const char *line, const char *colon)
{
    return (*line >= '0' && *line <= '9') || colon == line || strncmp(colon, "://", 3) == 0 ||
           (colon == line + 1 && (colon[1] == '\\' || colon[1] == '/'));
}

/* Whether an indented line goes on with the value above. Where it could be a key as well, it is
 * one, since a key that is unknown gets an error, and a value that grows may not. */
static bool continues_value(const struct reader *reader, const char *line, size_t indent)
{
    const char *next = after_first_word(line);

    if (*line == '[' || *next == '=' ||
        (*next == ':' && (!next[1] || quoted_space_length(next + 1))))
        return false;

    const bool is_deeper = indent > reader->entry_indent;
    const bool awaits_more = !reader->value.count || array_last(&reader->value) == ',';
    if (is_deeper && awaits_more)
        return true;
    if (*next == ':')
        return colon_is_in_a_value(line, next);
    /* A key of several words is told from a sentence by standing in line with the key above. It
     * does not start as a quotation, a list or a path does. */
    if (is_deeper || awaits_more || quoted_length(line) || *next == ',' || *next == '/')
        return true;

    const char *separator = line + key_length(line);
    return !*separator || colon_is_in_a_value(line, separator);
}

static bool looks_like_colour(const char *line)
{
    const size_t digits = *line == '#' ? strspn(line + 1, "0123456789abcdefABCDEF") : 0;

    return (digits == 3 || digits == 6 || digits == 8) &&
           (!line[1 + digits] || line[1 + digits] == ',');
}

static void read_line(struct reader *reader)
{
    char *line = strsep(&reader->rest, "\n");
    const size_t indent = quoted_space_length(line);
    const bool may_continue = indent && reader->in_entry;

    reader->line++;
    line = quoted_trim(line);
    if (may_continue && looks_like_colour(line))
        complain(reader,
                 "\"%.20s\" could be a comment or go on with the value above; put it in quotes, or "
                 "start a comment with \";\"",
                 line);
    if (!*line || *line == ';' || *line == '#' || !strcmp(line, "\x1A"))
        return;
    if (may_continue && continues_value(reader, line, indent)) {
        extend_value(reader, line);
        return;
    }
    finish_entry(reader);
    if (*line == '[') {
        read_section(reader, line);
        return;
    }
    reader->in_entry = true;
    reader->entry_indent = indent;
    reader->entry_end = reader->line;
    read_key(reader, line);
}

void ini_read(struct ini *ini, const char *path, char *text, struct problems *problems)
{
    struct reader reader = {.ini = ini, .problems = problems, .rest = text};

    ini->path = ini_keep(ini, path, problems);
    if (!ini->path)
        return;
    while (reader.rest && !problems->out_of_memory)
        read_line(&reader);
    finish_entry(&reader);
    array_free(&reader.value);
}

void ini_override(struct ini *ini, const char *section_name, const char *key, const char *value,
                  const char *origin, struct problems *problems)
{
    struct ini_entry entry = {.key = ini_keep(ini, key, problems),
                              .origin = ini_keep(ini, origin, problems)};
    struct ini_section *section = ini_find_section(ini, section_name);
    char *text = text_copy(value);

    if (!section)
        section = add_section(ini, section_name, entry.origin, 0, problems);

    const bool allocated = section && text && entry.key && entry.origin;
    problems_allocated(problems, allocated);
    if (allocated && set_value(ini, &entry, text, problems)) {
        struct ini_entry *earlier = ini_find_entry(section, key);

        if (earlier)
            *earlier = entry;
        else
            problems_allocated(problems, array_push(&section->entries, entry));
    }
    memory_free(text);
}

void ini_free(struct ini *ini)
{
    for (size_t i = 0; i < ini->sections.count; i++)
        array_free(&ini->sections.items[i].entries);
    array_free(&ini->sections);
    text_pool_free(&ini->texts);
}
