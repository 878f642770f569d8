/* Queued commands in a snapshot. */
#include "change/saved_changes.h"

#include "base/text.h"
#include "io/saved_author.h"

/* Writes the number of `known`, from 1, and says whether it is new. */
static bool introduce(struct writer *out, struct map *numbers, const void *known)
{
    struct map_entry *entry = known ? map_insert(numbers, (uintptr_t)known) : NULL;
    const bool is_new = entry && !entry->number;

    if (known && !entry)
        error_no_memory(out->error);
    if (is_new)
        entry->number = numbers->count;
    write_number(out, entry ? entry->number : 0);
    return is_new;
}

static void save_origin(struct writer *out, struct saved_changes *saved, const struct run *run)
{
    const struct author *author = run->author->root;

    if (introduce(out, &saved->author_numbers, author))
        author_write(out, author);
    if (introduce(out, &saved->site_numbers, run->site))
        write_text(out, run->site);
}

/* A command for a whole table is written as one for each of its rows, which has the same effect. */
static void save_run(struct saver *saver, const struct commands *commands, const struct run *run)
{
    struct writer *out = &saver->out;

    if (run->operation == OP_SPAWN) {
        save_archetype(saver, run->table);
        return;
    }
    write_bytes(out,
                run_is_whole(run) ? run->table->entities : commands->entities.items + run->first,
                run->count * sizeof(tw_entity));
    if (run->operation == OP_DESTROY) {
        write_number(out, run->cause);
        return;
    }
    if (run->operation == OP_PARENT) {
        write_bytes(out, commands->values.items + run->values, run->count * sizeof(tw_entity));
        return;
    }

    const size_t at_once = run_is_whole(run) ? 1 : run->count;
    save_type(saver, run->type);
    write_number(out, run->switching);
    write_number(out, run->has_values);
    for (size_t done = 0; run->has_values && done < run->count; done += at_once)
        save_values(saver, run->type, commands->values.items + run->values, at_once);
}

void save_commands(struct saver *saver, struct saved_changes *saved, const struct changes *changes)
{
    const struct commands *commands = changes->commands;

    for (size_t r = 0; r < commands->runs.count && writer_ok(&saver->out); r++) {
        const struct run *run = &commands->runs.items[r];

        if (!run->count)
            continue;
        write_number(&saver->out, run->count);
        write_number(&saver->out, run->operation);
        save_origin(&saver->out, saved, run);
        save_run(saver, commands, run);
    }
    write_number(&saver->out, 0);
}

static bool load_origin(struct reader *in, struct saved_changes *saved, struct authors *authors,
                        struct run *run)
{
    const size_t author = read_at_most(in, saved->authors.count + 1, "an author");

    if (!author)
        return reader_damaged(in, "a command has no author");
    if (author > saved->authors.count &&
        !(array_push(&saved->authors, authors_read(authors, in)) && array_last(&saved->authors)))
        return reader_no_memory(in);
    run->author = saved->authors.items[author - 1];

    const size_t site = read_at_most(in, saved->sites.count + 1, "a site");
    if (site > saved->sites.count &&
        !(array_push(&saved->sites, text_intern(&authors->texts, read_text(in))) &&
          array_last(&saved->sites)))
        return reader_no_memory(in);
    run->site = site ? saved->sites.items[site - 1] : NULL;
    return reader_ok(in);
}

static bool load_spawn(struct loader *loader, struct saved_changes *saved,
                       const struct incoming_store *rows, struct run *run)
{
    struct saved_archetype archetype;

    if (!load_archetype(loader, &archetype))
        return false;
    run->table = loader_table(loader, &archetype);
    if (!run->table)
        return false;

    struct map_entry *spawned = map_insert(&saved->spawned, (uintptr_t)run->table);
    if (!spawned)
        return reader_no_memory(&loader->in);
    run->first = spawned->number;
    spawned->number += run->count;
    saved->spawn_count += run->count;
    return spawned->number <= incoming_row_count(rows, run->table, true) ||
           reader_damaged(&loader->in, "a spawn has no rows");
}

static bool load_destroy(struct loader *loader, struct incoming_store *rows,
                         struct incoming_run *incoming)
{
    incoming->run.cause = (tw_cause)read_at_most(&loader->in, TW_CAUSE_EXISTING, "a cause");
    if (!cause_is_death(incoming->run.cause))
        return reader_damaged(&loader->in, "a destroy has the wrong cause");
    for (size_t i = 0; i < incoming->run.count; i++) {
        if (!incoming_doom(loader, rows, handle_at(incoming->handles, i)))
            return reader_damaged(&loader->in, "a destroy is for an entity that cannot have one");
    }
    return true;
}

static bool load_parents(struct reader *in, struct incoming_run *incoming)
{
    incoming->run.has_values = true;
    incoming->parents = read_bytes(in, incoming->run.count, sizeof(tw_entity));
    for (size_t i = 0; i < incoming->run.count; i++) {
        if (tw_same(handle_at(incoming->handles, i), GLOBAL_ENTITY))
            return reader_damaged(in, "the global entity is given a parent");
        if (incoming->parents && index_is_local(handle_at(incoming->parents, i).index))
            return reader_damaged(in, "a parent is local");
    }
    return reader_ok(in);
}

/* Leaves the run empty if the world does not know the type. */
static bool load_add_or_remove(struct loader *loader, struct incoming_run *incoming)
{
    struct run *run = &incoming->run;
    struct saved_type *saved = load_type(loader);
    const enum switching switching =
        (enum switching)read_at_most(&loader->in, SWITCH_OFF, "a switch");
    const bool has_values = read_flag(&loader->in);

    if (!saved)
        return false;
    if ((saved->type && saved->type->builtin) ||
        (run->operation == OP_REMOVE && (has_values || switching != SWITCH_KEPT)))
        return reader_damaged(&loader->in, "a command for \"%s\" cannot be queued",
                              saved->saved.layout.name);
    if (has_values && !load_values(loader, saved, run->count, true, &incoming->values))
        return false;
    run->type = saved->type;
    if (!run->type) {
        run->count = 0;
        return run->operation == OP_REMOVE || loader_drop_type(loader, saved);
    }
    run->has_values = has_values && run->type->value_size;
    run->switching = run->type->flags & TW_ENABLEABLE ? switching : SWITCH_KEPT;
    return reader_ok(&loader->in);
}

static bool load_run(struct loader *loader, struct saved_changes *saved,
                     struct incoming_store *rows, struct incoming_run *incoming)
{
    struct reader *in = &loader->in;

    if (incoming->run.operation == OP_SPAWN)
        return load_spawn(loader, saved, rows, &incoming->run);
    incoming->handles = read_bytes(in, incoming->run.count, sizeof(tw_entity));
    if (!incoming->handles)
        return false;
    if (incoming->run.operation == OP_DESTROY)
        return load_destroy(loader, rows, incoming);
    if (incoming->run.operation == OP_PARENT)
        return load_parents(in, incoming);
    if (incoming->run.operation == OP_ADD || incoming->run.operation == OP_REMOVE)
        return load_add_or_remove(loader, incoming);
    return reader_damaged(in, "a command is of no kind");
}

/* Decides where a run's handles and values will lie. */
static void lay_out(struct saved_changes *saved, struct run *run)
{
    if (run->has_values && run->type)
        saved->value_bytes = round_up(saved->value_bytes, larger(run->type->layout.alignment, 1));
    run->values = saved->value_bytes;
    run->sealed = true;
    if (run->operation == OP_SPAWN)
        return;
    run->first = saved->handle_count;
    saved->handle_count += run->count;
    saved->value_bytes += run->count * run_value_size(run);
}

bool load_commands(struct loader *loader, struct saved_changes *saved, struct changes *changes,
                   struct incoming_store *rows)
{
    struct commands *commands = changes->commands;
    struct reader *in = &loader->in;

    for (size_t count = 0; (count = read_at_most(in, UINT32_MAX, "a number of commands"));) {
        struct incoming_run incoming = {.run.count = count};

        incoming.run.operation = (enum operation)read_at_most(in, OP_PARENT, "a kind of command");
        if (!load_origin(in, saved, changes->authors, &incoming.run) ||
            !load_run(loader, saved, rows, &incoming))
            return false;
        if (!incoming.run.count)
            continue;
        lay_out(saved, &incoming.run);
        if (!array_push(&saved->runs, incoming))
            return reader_no_memory(in);
    }
    if (saved->spawn_count != rows->staged_count)
        return reader_damaged(in, "some spawned rows have no command");
    return reader_ok(in) && ((array_reserve(&commands->runs, saved->runs.count) &&
                              array_reserve(&commands->entities, saved->handle_count) &&
                              array_reserve(&commands->values, saved->value_bytes) &&
                              array_reserve(&changes->staged, saved->spawned.count)) ||
                             reader_no_memory(in));
}

void discard_commands(struct changes *changes, bool spare_carried)
{
    struct commands *commands = changes->commands;

    for (size_t r = 0; r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        if (run->operation == OP_ADD && run->has_values && !run_is_whole(run))
            values_release(run->type, commands->values.items + run->values, run->count,
                           spare_carried, changes->calls);
    }
    commands_clear(commands);
    changes->staged.count = 0;
}

static void place_run(struct changes *changes, const struct incoming_run *incoming)
{
    struct commands *commands = changes->commands;
    const struct run *run = &incoming->run;

    array_put(&commands->runs, *run);
    if (run->operation == OP_SPAWN) {
        if (!run->first)
            array_put(&changes->staged, run->table);
        return;
    }

    tw_entity *handles = commands->entities.items + run->first;
    memcpy(handles, incoming->handles, run->count * sizeof *handles);
    handles_null_local(handles, run->count);
    for (size_t i = 0; run->operation == OP_DESTROY && i < run->count; i++)
        store_doom(changes->store, handles[i]);
    if (run->operation == OP_PARENT)
        memcpy(commands->values.items + run->values, incoming->parents,
               run->count * sizeof(tw_entity));
    else if (run->has_values)
        incoming_place(&incoming->values, commands->values.items + run->values);
}

void place_commands(struct changes *changes, const struct saved_changes *saved)
{
    for (size_t r = 0; r < saved->runs.count; r++)
        place_run(changes, &saved->runs.items[r]);
    changes->commands->entities.count = saved->handle_count;
    changes->commands->values.count = saved->value_bytes;
}

void saved_changes_end(struct saved_changes *saved)
{
    map_clear(&saved->author_numbers);
    map_clear(&saved->site_numbers);
    map_clear(&saved->spawned);
    saved->authors.count = saved->sites.count = saved->runs.count = 0;
    saved->kept_batches.count = saved->columns.count = saved->graves.count = 0;
    saved->spawn_count = saved->handle_count = saved->value_bytes = 0;
    saved->grave_count = saved->grave_room = 0;
}

void saved_changes_free(struct saved_changes *saved)
{
    map_free(&saved->author_numbers);
    map_free(&saved->site_numbers);
    map_free(&saved->spawned);
    array_free(&saved->authors);
    array_free(&saved->sites);
    array_free(&saved->runs);
    array_free(&saved->candidates);
    array_free(&saved->kept_batches);
    array_free(&saved->columns);
    array_free(&saved->graves);
}
