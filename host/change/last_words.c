#include "change/last_words.h"

#include "change/pass.h"

/* An entry holds the word in its lowest bits, and the value's place above them. */
enum { WORD_BITS = 3, WORD_MASK = (1 << WORD_BITS) - 1 };

static uint64_t after_command(uint64_t earlier, const struct run *run, size_t index)
{
    if (run->operation == OP_REMOVE)
        return WORD_REMOVE;
    if (!run->has_values)
        return (earlier & WORD_MASK) >= WORD_VALUE ? earlier : WORD_ADD;
    if (run_is_whole(run))
        return (uint64_t)run->values << WORD_BITS | WORD_SHARED_VALUE;
    return (uint64_t)(run->values + index * run_value_size(run)) << WORD_BITS | WORD_VALUE;
}

static bool read_run(struct commands *commands, const struct store *store, const struct run *run)
{
    if ((run->operation != OP_ADD && run->operation != OP_REMOVE) || !run->type->value_size)
        return true;
    for (; commands->read_commands < run->count; commands->read_commands++) {
        const tw_entity entity = run_entity(commands, run, commands->read_commands);

        if (!store_is_alive(store, entity))
            continue;

        struct map_entry *entry = map_insert(&commands->last_words, word_key(entity, run->type));
        if (!entry)
            return false;
        entry->number = after_command(entry->number, run, commands->read_commands);
    }
    return true;
}

bool commands_last_word(struct commands *commands, const struct store *store, tw_entity entity,
                        const struct type *type, struct last_word *last)
{
    /* The last run may still grow, so the reading stays in it. */
    for (size_t r = commands->read_runs; r < commands->runs.count; r++) {
        if (r > commands->read_runs)
            commands->read_commands = 0;
        commands->read_runs = r;
        if (!read_run(commands, store, &commands->runs.items[r]))
            return false;
    }

    const struct map_entry *entry = map_find(&commands->last_words, word_key(entity, type));
    const uint64_t found = entry && store_is_alive(store, entity) ? entry->number : WORD_NONE;
    *last = (struct last_word){(enum word)(found & WORD_MASK), found >> WORD_BITS};
    return true;
}
