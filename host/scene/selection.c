#include "scene/selection.h"

#include <stdlib.h>
#include <xxhash.h>

uint64_t selection_key(const char *reference)
{
    reference += *reference == '/';
    return XXH3_64bits(reference, strcspn(reference, "/")) | 1;
}

bool selection_skip_line(struct selection *selection, uint32_t line)
{
    if (!selection->gaps.count || array_last(&selection->gaps).line != line)
        return array_push(&selection->gaps, (struct gap){line, 1});
    array_last(&selection->gaps).count++;
    return true;
}

void selection_correct_line(const struct selection *selection, struct error *error)
{
    if (!selection)
        return;

    const size_t length = strlen(selection->path);
    if (strncmp(error->message, selection->path, length) != 0 || error->message[length] != ':')
        return;

    char *rest = NULL;
    const size_t line = strtoul(error->message + length + 1, &rest, 10);
    size_t missing = 0;
    for (size_t i = 0; i < selection->gaps.count && selection->gaps.items[i].line <= line; i++)
        missing += selection->gaps.items[i].count;
    if (missing)
        error_set(error, error->status, "%s:%zu%s", selection->path, line + missing, rest);
}

void selection_free(struct selection *selection)
{
    array_free(&selection->portions);
    array_free(&selection->gaps);
    map_free(&selection->unclear_names);
}
