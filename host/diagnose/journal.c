#include "diagnose/journal.h"

#include "diagnose/report.h"

#include <inttypes.h>

struct journal_entry {
    uint64_t tick;
    uint64_t step;
    tw_entity entity;
    const struct type *type;
    const struct author *author;
    const char *site;
    uint8_t kind;  /* a tw_change_kind */
    uint8_t cause; /* a tw_cause */
    bool in_tick;
};

typedef ARRAY(tw_origin) origin_array;

static struct journal_entry *entry_at(const struct journal *journal, size_t index)
{
    const size_t place = journal->first + index;

    return &journal->entries[place < journal->capacity ? place : place - journal->capacity];
}

bool journal_resize(struct journal *journal, size_t capacity)
{
    struct journal_entry *entries = memory_zeroed(capacity, sizeof *entries);
    const size_t kept = smaller(journal->count, capacity);

    if (!entries)
        return false;
    for (size_t i = 0; i < kept; i++)
        entries[i] = *entry_at(journal, journal->count - kept + i);
    memory_free(journal->entries);
    *journal = (struct journal){.entries = entries, .capacity = capacity, .count = kept};
    return true;
}

void journal_free(struct journal *journal)
{
    memory_free(journal->entries);
}

void journal_add(struct journal *journal, const struct change_note *note, struct moment now)
{
    static const uint8_t kinds[] = {[OP_SPAWN] = TW_CHANGE_SPAWN,
                                    [OP_DESTROY] = TW_CHANGE_DESTROY,
                                    [OP_ADD] = TW_CHANGE_ADD,
                                    [OP_REMOVE] = TW_CHANGE_REMOVE};

    if (journal->count < journal->capacity)
        journal->count++;
    else if (++journal->first == journal->capacity)
        journal->first = 0;
    *entry_at(journal, journal->count - 1) = (struct journal_entry){
        .tick = now.tick,
        .step = now.step,
        .entity = note->entity,
        .type = note->type,
        .author = note->author,
        .site = note->site,
        .kind = kinds[note->operation],
        .cause = (uint8_t)note->cause,
        .in_tick = now.in_tick,
    };
}

static bool comes_after(const struct journal_entry *entry, struct moment now)
{
    return moment_follows((struct moment){entry->tick, entry->step, entry->in_tick}, now);
}

void journal_rewind(struct journal *journal, struct moment now)
{
    while (journal->count && comes_after(entry_at(journal, journal->count - 1), now))
        journal->count--;
}

void journal_explain(const struct journal *journal, tw_entity entity, struct error *error)
{
    for (size_t i = journal->count; i-- > 0;) {
        const struct journal_entry *entry = entry_at(journal, i);

        if (entry->kind == TW_CHANGE_DESTROY && tw_same(entry->entity, entity)) {
            error_append(error, "; it was destroyed %s tick %" PRIu64 " by ",
                         entry->in_tick ? "in" : "before", entry->tick);
            describe_author(error, entry->author, entry->site);
            return;
        }
    }
}

static bool list_chain(origin_array *chain, const struct journal_entry *entry)
{
    chain->count = 0;
    for (const struct author *link = entry->author; link; link = link->after) {
        const tw_origin origin = {link->plugin, link->name, chain->count ? NULL : entry->site};

        if (!array_push(chain, origin))
            return false;
    }
    return true;
}

size_t journal_visit(const struct journal *journal, tw_context *tw, tw_entity entity,
                     tw_change_fn *visit, void *data)
{
    origin_array chain = {0};
    size_t count = 0;

    for (size_t i = 0; i < journal->count; i++) {
        const struct journal_entry *entry = entry_at(journal, i);

        if (!tw_is_null(entity) && !tw_same(entry->entity, entity))
            continue;
        if (visit && !list_chain(&chain, entry)) {
            report_no_memory(tw->world);
            break;
        }

        const tw_change change = {
            .kind = (tw_change_kind)entry->kind,
            .cause = (tw_cause)entry->cause,
            .entity = entry->entity,
            .tick = entry->tick,
            .step = entry->step,
            .component = entry->type ? entry->type->layout.name : NULL,
            .chain = chain.items,
            .chain_length = chain.count,
        };
        if (visit)
            visit(tw, &change, data);
        count++;
    }
    array_free(&chain);
    return count;
}
