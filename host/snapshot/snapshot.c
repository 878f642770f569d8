/* Snapshot objects, and taking them. */
#include "snapshot/state.h"

#include "base/text.h"
#include "scene/scenes.h"
#include "snapshot/envelope.h"
#include "tick/ticking.h"
#include "watch/saved_watches.h"

#include <tickwell/clock.h>

static const struct attachment_kind snapshots_kind;

struct snapshots *snapshots_of(const tw_world *world)
{
    return world_attachment(world, &snapshots_kind);
}

/* Releases what it holds, but keeps its memory. */
static void snapshot_empty(tw_snapshot *snapshot)
{
    const size_t count = snapshot->copies.count;

    snapshot->copies.count = snapshot->bytes.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct copies *copies = &snapshot->copies.items[i];
        values_release(copies->type, snapshot->bytes.items + copies->offset, copies->count, false,
                       &snapshot->world->thread.calls);
    }
    memory_free(snapshot->source);
    snapshot->source = NULL;
}

void snapshot_free(tw_snapshot *snapshot)
{
    if (!snapshot)
        return;
    snapshot->abandoned = true;
    if (snapshot->waiting)
        return;

    struct snapshots *snapshots = snapshots_of(snapshot->world);
    for (size_t i = snapshots ? snapshots->all.count : 0; i-- > 0;) {
        if (snapshots->all.items[i] == snapshot) {
            array_remove(&snapshots->all, i);
            break;
        }
    }
    snapshot_empty(snapshot);
    array_free(&snapshot->bytes);
    array_free(&snapshot->copies);
    memory_free(snapshot);
}

static bool has_copies_from(const tw_snapshot *snapshot, owner_id owner)
{
    for (size_t i = 0; i < snapshot->copies.count; i++) {
        if (snapshot->copies.items[i].type->release.author->owner == owner)
            return true;
    }
    return false;
}

/* Copies can be released only while the code that made them is there. */
static void drop_owner(void *data, owner_id owner)
{
    struct snapshots *snapshots = data;

    for (size_t i = snapshots->all.count; i-- > 0;) {
        tw_snapshot *snapshot = snapshots->all.items[i];

        if (has_copies_from(snapshot, owner))
            snapshot_empty(snapshot);
        if (snapshot->owner == owner && owner != HOST_OWNER)
            snapshot_free(snapshot);
    }
}

static void snapshots_free(void *data)
{
    struct snapshots *snapshots = data;

    for (size_t i = 0; i < snapshots->all.count; i++) {
        snapshot_empty(snapshots->all.items[i]);
        snapshot_free(snapshots->all.items[i]); /* the world no longer leads to this list */
    }
    array_free(&snapshots->all);
    saver_free(&snapshots->saver);
    loader_free(&snapshots->loader);
    incoming_store_free(&snapshots->store);
    saved_changes_free(&snapshots->changes);
    array_free(&snapshots->states);
    array_free(&snapshots->state_values);
    memory_free(snapshots);
}

static const struct attachment_kind snapshots_kind = {
    .size = sizeof(struct snapshots), .free = snapshots_free, .drop_owner = drop_owner};

tw_snapshot *snapshot_new(tw_world *world, owner_id owner)
{
    struct snapshots *snapshots = world_need(world, &snapshots_kind);
    tw_snapshot *snapshot = snapshots && array_reserve_more(&snapshots->all, 1)
                                ? memory_zeroed(1, sizeof *snapshot)
                                : NULL;
    if (snapshot) {
        *snapshot = (tw_snapshot){.world = world, .owner = owner};
        array_put(&snapshots->all, snapshot);
    }
    return snapshot;
}

static void save_states(struct saver *saver, const tw_world *world)
{
    for (size_t owner = 0; owner < world->contexts.count; owner++) {
        const tw_context *plugin = world->contexts.items[owner];

        if (!plugin->state_layout || !plugin->state_layout->field_count)
            continue;
        write_text(&saver->out, plugin->author->plugin);
        save_record(saver, plugin->state_layout, plugin->state);
    }
    write_text(&saver->out, NULL);
}

static void save_settings(struct writer *out, const tw_world *world)
{
    write_text(out, SETTINGS_SECTION);

    const size_t start = write_section_start(out);
    write_number(out, world->options.seed);
    write_double(out, world->options.fixed_rate);
    write_section_end(out, start);
}

/* The store, the commands and the monitors of a world that has just the global entity. */
static void save_no_entities(struct saver *saver)
{
    struct store *own = saver->store;
    struct store empty = {0};

    if (store_init(&empty)) {
        empty.time = own->time;
        saver->store = &empty;
        save_store(saver);
        saver->store = own;
    } else {
        error_no_memory(saver->out.error);
    }
    store_free(&empty);
    write_number(&saver->out, 0);
    write_text(&saver->out, NULL);
}

static void save_world(struct snapshots *snapshots, tw_world *world, bool with_entities)
{
    struct saver *saver = &snapshots->saver;
    struct writer *out = &saver->out;

    write_number(out, tw_step_number(tw_world_context(world)) + ticking_step_is_complete(world));
    if (with_entities) {
        save_store(saver);
        save_commands(saver, &snapshots->changes, &world->changes);
        save_monitors(saver, &world->changes);
    } else {
        save_no_entities(saver);
    }
    save_states(saver, world);

    size_t start = write_section_start(out);
    ticking_save(world, out);
    write_section_end(out, start);
    start = write_section_start(out);
    scenes_save(world, out, with_entities);
    write_section_end(out, start);
    if (saver->purpose == FOR_FILE)
        save_settings(out, world);
    if (with_entities)
        save_watches(saver, &world->changes.watches);
    if (saver->purpose == FOR_FILE)
        save_unused_tags(saver);
    write_text(out, NULL);
}

tw_status snapshot_take(tw_world *world, tw_snapshot *snapshot, uint32_t flags, struct error *error)
{
    struct snapshots *snapshots = snapshots_of(world);
    struct saver *saver = &snapshots->saver;

    snapshots->working = true;
    snapshot_empty(snapshot);
    snapshot->purpose = flags & TW_PORTABLE ? FOR_FILE : FOR_MEMORY;
    if (flags & SNAPSHOT_RELOAD)
        snapshot->purpose = FOR_RELOAD;
    error->status = TW_OK;
    saver->out = (struct writer){&snapshot->bytes, error};
    saver->purpose = snapshot->purpose;
    saver->store = changes_store(&world->changes);
    saver->calls = &world->thread.calls;
    saver->copies = &snapshot->copies;
    saver_begin(saver);
    if (snapshot->purpose == FOR_FILE)
        envelope_open(&saver->out);
    save_world(snapshots, world, snapshot->purpose != FOR_FILE || !(flags & TW_WITHOUT_ENTITIES));
    if (snapshot->purpose == FOR_FILE)
        envelope_seal(&saver->out);
    saver_end(saver);
    saved_changes_end(&snapshots->changes);
    if (error->status)
        snapshot_empty(snapshot);
    snapshots->working = false;
    return error->status;
}

tw_status snapshot_adopt(tw_snapshot *snapshot, byte_array *bytes, const char *source,
                         struct error *error)
{
    if (envelope_check(bytes->items, bytes->count, error))
        return error_prefix(error, "%s%scannot load the snapshot: ", source ? source : "",
                            source ? ": " : "");

    char *name = source ? text_copy(source) : NULL;
    if (source && !name)
        return error_no_memory(error);
    snapshot_empty(snapshot);

    const byte_array own = snapshot->bytes;
    snapshot->bytes = *bytes;
    *bytes = own;
    snapshot->source = name;
    snapshot->purpose = FOR_FILE;
    return TW_OK;
}

struct reader snapshot_reader(const tw_snapshot *snapshot, struct error *error)
{
    const char *bytes = snapshot->bytes.items;
    const size_t size = snapshot->bytes.count;

    error->status = TW_OK;
    if (snapshot->purpose == FOR_FILE)
        return (struct reader){bytes + ENVELOPE_HEAD, bytes + size - ENVELOPE_TAIL, error};
    return (struct reader){bytes, bytes + size, error};
}
