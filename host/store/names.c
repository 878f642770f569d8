#include "store/names.h"

/* What an entry's `text` points into. */
struct shared_text {
    size_t holders; /* its ring counts as one */
    char text[];
};

static struct shared_text *shared(const char *text)
{
    return (struct shared_text *)(text - offsetof(struct shared_text, text));
}

static char *share(const char *text)
{
    const size_t size = strlen(text) + 1;
    struct shared_text *copy = memory_zeroed(1, sizeof *copy + size);

    if (!copy)
        return NULL;
    copy->holders = 1;
    return memcpy(copy->text, text, size);
}

const char *names_hold(const struct names *names, uint32_t index)
{
    const char *text = names_get(names, index);

    if (text)
        shared(text)->holders++;
    return text;
}

void name_release(const char *text)
{
    if (text && !--shared(text)->holders)
        memory_free(shared(text));
}

static void unname(struct names *names, uint32_t index)
{
    if (!names_get(names, index))
        return;

    struct name_entry *entries = names->by_index.items;
    const struct name_entry entry = entries[index];
    struct map_entry *oldest = map_find_text(&names->oldest, entry.text);

    entries[entry.previous].next = entry.next;
    entries[entry.next].previous = entry.previous;
    entries[index] = (struct name_entry){0};
    if (entry.next == index) {
        map_erase(&names->oldest, oldest);
        name_release(entry.text);
        names->side.count--;
    } else if (oldest->number == index) {
        oldest->number = entry.next;
    }
}

static bool set(struct names *names, uint32_t index, const char *text)
{
    const char *present = names_get(names, index);

    if (!text) {
        unname(names, index);
        return true;
    }
    if (present && strcmp(present, text) == 0)
        return true;
    if (!array_extend(&names->by_index, (size_t)index + 1))
        return false;

    struct name_entry *entries = names->by_index.items;
    const struct map_entry *known = map_find_text(&names->oldest, text);
    if (known) {
        const uint32_t oldest = (uint32_t)known->number;

        unname(names, index);
        entries[index] =
            (struct name_entry){entries[oldest].text, oldest, entries[oldest].previous};
        entries[entries[index].previous].next = index;
        entries[oldest].previous = index;
        return true;
    }

    char *copy = share(text);
    struct map_entry *entry = copy ? map_insert_text(&names->oldest, copy) : NULL;
    if (!entry) {
        name_release(copy);
        return false;
    }
    entry->number = index;
    names->side.count++;
    unname(names, index);
    entries[index] = (struct name_entry){copy, index, index};
    return true;
}

bool names_set(struct names *names, uint32_t index, const char *text)
{
    return index_is_local(index) ? set(names->local, index - FIRST_LOCAL, text)
                                 : set(names, index, text);
}

bool names_find(const struct names *names, const char *text, uint32_t *index)
{
    const struct map_entry *entry = map_find_text(&names->oldest, text);

    if (entry)
        *index = names->first_index + (uint32_t)entry->number;
    return entry != NULL;
}

void names_compact(struct names *names)
{
    while (names->by_index.count && !array_last(&names->by_index).text)
        names->by_index.count--;
    array_shrink(&names->by_index);
    if (!names->oldest.count)
        map_free(&names->oldest);
}

void names_free(struct names *names)
{
    for (size_t at = 0; at < names->oldest.capacity; at++) {
        if (names->oldest.entries[at].key)
            name_release(names->by_index.items[names->oldest.entries[at].number].text);
    }
    map_free(&names->oldest);
    array_free(&names->by_index);
    names->side.count = 0;
}
