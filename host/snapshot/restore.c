/* Restoring a snapshot: read, check and reserve everything, and only then replace the world. */
#include "snapshot/state.h"

#include "base/decimal.h"
#include "scene/files.h"
#include "scene/sharing.h"
#include "snapshot/envelope.h"
#include "tick/ticking.h"
#include "watch/saved_watches.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct restore {
    tw_world *world;
    struct snapshots *snapshots;
    const tw_snapshot *snapshot;
    uint32_t flags;
    struct reader ticking;
    struct reader scenes;
    uint64_t seed;
    double fixed_rate; /* zero if the snapshot has no settings */
};

static const tw_context *find_stateful(const tw_world *world, const char *name)
{
    for (size_t owner = 0; owner < world->contexts.count; owner++) {
        const tw_context *plugin = world->contexts.items[owner];
        if (plugin->state_layout && strcmp(plugin->author->plugin, name) == 0)
            return plugin;
    }
    return NULL;
}

static bool load_state(const struct restore *restore, const char *name)
{
    struct snapshots *snapshots = restore->snapshots;
    struct loader *loader = &snapshots->loader;
    const struct incoming_state state = {find_stateful(restore->world, name),
                                         snapshots->state_values.count};

    if (!state.plugin)
        return load_record(loader, NULL, NULL) &&
               loader_drop(loader, "the state of plugin \"%s\" (it is not loaded, or has none)",
                           name);
    for (size_t i = 0; i < snapshots->states.count; i++) {
        if (snapshots->states.items[i].plugin == state.plugin)
            return reader_damaged(&loader->in, "plugin \"%s\" has two states", name);
    }

    const tw_type *layout = state.plugin->state_layout;
    if (!array_extend(&snapshots->state_values, state.offset + layout->bytes + 1) ||
        !array_push(&snapshots->states, state))
        return reader_no_memory(&loader->in);
    return load_record(loader, layout, snapshots->state_values.items + state.offset);
}

static bool load_states(const struct restore *restore)
{
    struct reader *in = &restore->snapshots->loader.in;

    for (const char *name = read_optional_text(in); name; name = read_optional_text(in))
        load_state(restore, name);
    return reader_ok(in);
}

static void place_states(const struct snapshots *snapshots)
{
    for (size_t i = 0; i < snapshots->states.count; i++) {
        const struct incoming_state *state = &snapshots->states.items[i];
        const tw_type *layout = state->plugin->state_layout;
        const char *value = snapshots->state_values.items + state->offset;

        for (uint32_t f = 0; f < layout->field_count; f++)
            memcpy((char *)state->plugin->state + layout->fields[f].offset,
                   value + layout->fields[f].offset, layout->fields[f].bytes);
    }
}

static void read_settings(struct restore *restore, struct reader *in)
{
    restore->seed = read_number(in);
    restore->fixed_rate = read_double(in);
    if (!isfinite(restore->fixed_rate) || restore->fixed_rate <= 0)
        reader_damaged(in, "its fixed rate is impossible");
}

static bool read_named_sections(struct restore *restore, struct reader *in)
{
    if (restore->snapshots->loader.version == 1)
        return true;
    for (const char *name = read_optional_text(in); name; name = read_optional_text(in)) {
        struct reader body = read_section(in);

        if (strcmp(name, SETTINGS_SECTION) == 0)
            read_settings(restore, &body);
        else if (strcmp(name, WATCHES_SECTION) == 0)
            load_watches(&restore->snapshots->loader, &body);
        else if (strcmp(name, TAGS_SECTION) == 0)
            load_unused_tags(&restore->snapshots->loader, &body);
        else
            reader_damaged(in, "it has the unknown section \"%s\"", name);
        if (body.at != body.end)
            reader_damaged(in, "its section \"%s\" has bytes left over", name);
    }
    return reader_ok(in);
}

static void warn_of_setting(const struct restore *restore, const char *key, const char *saved,
                            const char *present)
{
    const char *source = restore->snapshot->source;

    log_line(&restore->world->logger, TW_WARNING, NULL,
             "%s%ssaved with world.%s=%s, but here it is %s, so the run goes on differently",
             source ? source : "the snapshot was ", source ? ": " : "", key, saved, present);
}

/* Another seed may be meant, to branch a run. A replay compares all its settings itself. */
static void compare_settings(const struct restore *restore)
{
    const tw_world_desc *options = &restore->world->options;
    char saved[DECIMAL_SIZE];
    char present[DECIMAL_SIZE];

    if (restore->fixed_rate == 0 || tw_run_mode(tw_world_context(restore->world)) == TW_MODE_REPLAY)
        return;
    if (restore->seed != options->seed) {
        (void)snprintf(saved, sizeof saved, "%" PRIu64, restore->seed);
        (void)snprintf(present, sizeof present, "%" PRIu64, options->seed);
        warn_of_setting(restore, "seed", saved, present);
    }
    if (restore->fixed_rate != options->fixed_rate) {
        decimal_shortest(saved, restore->fixed_rate, false);
        decimal_shortest(present, options->fixed_rate, false);
        warn_of_setting(restore, "fixed_rate", saved, present);
    }
}

static bool may_drop(const struct restore *restore)
{
    return restore->flags & (TW_ALLOW_DROPPING | SNAPSHOT_RELOAD);
}

static bool accept_drops(const struct restore *restore)
{
    struct loader *loader = &restore->snapshots->loader;

    if (!loader->dropped.count || may_drop(restore))
        return true;
    reader_refuse(&loader->in, "without --allow-dropping or TW_ALLOW_DROPPING it may not drop");
    for (size_t i = 0; i < loader->dropped.count; i++)
        error_append(loader->in.error, "%s %s", i ? ";" : "", loader->dropped.items[i]);
    return false;
}

/* Not for a snapshot in memory, whose restore must not allocate. */
static bool judge_prefabs(const struct restore *restore)
{
    return restore->snapshot->purpose == FOR_MEMORY ||
           scenes_judge(restore->world, restore->scenes, &restore->snapshots->loader);
}

static tw_status restore_ticking(const struct restore *restore, uint32_t flags, struct error *error)
{
    if (may_drop(restore))
        flags |= RESTORE_ALLOW_LOSS;
    if (restore->flags & SNAPSHOT_RELOAD)
        flags |= RESTORE_KEEP_VALUES;
    if (restore->flags & SNAPSHOT_REWIND)
        flags |= RESTORE_KEEP_INPUTS;
    return ticking_restore(restore->world, restore->ticking.at,
                           (size_t)(restore->ticking.end - restore->ticking.at), flags, error);
}

static tw_status prepare(struct restore *restore, bool rehearsal, struct error *error)
{
    struct snapshots *snapshots = restore->snapshots;
    struct loader *loader = &snapshots->loader;
    struct changes *changes = &restore->world->changes;

    snapshots->working = true;
    if (!restore->snapshot->bytes.count)
        return error_set(error, TW_BAD_INPUT,
                         "it is empty: it was never taken, or was refused, or had copies from a "
                         "plugin that has since been reloaded");
    loader->in = snapshot_reader(restore->snapshot, error);
    loader->purpose = restore->snapshot->purpose;
    loader->version = loader->purpose == FOR_FILE ? envelope_version(restore->snapshot->bytes.items)
                                                  : SNAPSHOT_VERSION;
    loader->rehearsal = rehearsal;
    loader->store = changes_store(changes);
    loader->calls = changes->calls;
    read_number(&loader->in);
    if (!load_store(loader, &snapshots->store) ||
        !load_commands(loader, &snapshots->changes, changes, &snapshots->store) ||
        !load_monitors(loader, &snapshots->changes, changes) || !load_states(restore))
        return error->status;
    restore->ticking = read_section(&loader->in);
    restore->scenes = read_section(&loader->in);
    if (!reader_ok(&loader->in) || !read_named_sections(restore, &loader->in))
        return error->status;
    if (loader->in.at != loader->in.end)
        reader_damaged(&loader->in, "it has bytes left over");
    else if (judge_prefabs(restore) && accept_drops(restore) &&
             watches_build_incoming(loader, &changes->watches, &snapshots->store) &&
             (!snapshots->store.has_locals ||
              watches_build_incoming(loader, &changes->parked.watches, &snapshots->store)))
        return restore_ticking(restore, RESTORE_CHECK_ONLY, error);
    return error->status;
}

/* Scenes seldom change while a snapshot is in memory, and rebuilding them allocates. */
static tw_status restore_scenes(const struct restore *restore, struct error *error)
{
    byte_array *present = &restore->snapshots->loader.scratch;
    const bool may_be_same = restore->snapshot->purpose == FOR_MEMORY;

    if (may_be_same)
        scenes_save(restore->world, &(struct writer){present, error}, true);

    const bool same = may_be_same && error->status == TW_OK &&
                      present->count == (size_t)(restore->scenes.end - restore->scenes.at) &&
                      memcmp(present->items, restore->scenes.at, present->count) == 0;

    present->count = 0;
    return same ? TW_OK : scenes_restore(restore->world, restore->scenes);
}

static void release_world(tw_world *world, enum release release)
{
    /* What init and shutdown hooks have queued for local entities goes with the rest of theirs. */
    if (release != RELEASE_SIMULATION)
        changes_roll_back(&world->changes, (struct changes_mark){.runs = SIZE_MAX});
    discard_transitions(&world->changes, release);
    discard_commands(&world->changes, release == RELEASE_UNCARRIED);
    store_release_rows(&world->store, release, &world->thread.calls);
}

static void replace_world(const struct restore *restore)
{
    struct snapshots *snapshots = restore->snapshots;
    tw_world *world = restore->world;
    struct error unused;

    INVARIANT(!world->changes.submitting && !ticking_is_in_tick(world));
    release_world(world, snapshots->store.has_locals ? RELEASE_ALL : RELEASE_SIMULATION);
    watches_drop_marks(&world->changes.watches);
    place_store(&world->store, &snapshots->store);
    place_watches(&world->changes.watches);
    if (snapshots->store.has_locals)
        place_watches(&world->changes.parked.watches);
    place_commands(&world->changes, &snapshots->changes);
    place_monitors(&world->changes, &snapshots->changes);
    place_states(snapshots);
    (void)restore_ticking(restore, 0, &unused); /* it has been checked and has its memory */
    snapshots->restores++;
    if (restore->snapshot->purpose == FOR_FILE)
        scene_files_distrust(world);
    compare_settings(restore);
    for (size_t i = 0; i < snapshots->loader.dropped.count; i++)
        log_line(&world->logger, TW_WARNING, NULL, "%s%sdropped %s",
                 restore->snapshot->source ? restore->snapshot->source : "",
                 restore->snapshot->source ? ": " : "", snapshots->loader.dropped.items[i]);
}

static void finish(const struct restore *restore, bool placed)
{
    struct snapshots *snapshots = restore->snapshots;

    loader_end(&snapshots->loader, placed);
    incoming_store_end(&restore->world->store, &snapshots->store);
    saved_changes_end(&snapshots->changes);
    watches_end_load(&restore->world->changes.watches);
    watches_end_load(&restore->world->changes.parked.watches);
    snapshots->states.count = snapshots->state_values.count = 0;
    snapshots->working = false;
}

/* Goes through a restore without changing anything or calling a hook. */
static tw_status snapshot_rehearse(tw_world *world, const tw_snapshot *snapshot, uint32_t flags,
                                   struct error *error)
{
    struct restore restore = {
        .world = world, .snapshots = snapshots_of(world), .snapshot = snapshot, .flags = flags};
    const tw_status status = prepare(&restore, true, error);

    finish(&restore, false);
    return status;
}

tw_status snapshot_restore(tw_world *world, const tw_snapshot *snapshot, uint32_t flags,
                           struct error *error)
{
    struct restore restore = {
        .world = world, .snapshots = snapshots_of(world), .snapshot = snapshot, .flags = flags};
    tw_status status = prepare(&restore, false, error);

    /* The scenes replace themselves at once, so they are the last that may fail. */
    if (!status)
        status = restore_scenes(&restore, error);
    if (!status)
        replace_world(&restore);
    finish(&restore, !status);
    if (!status) {
        scenes_drop_strays(world);
        observers_report_existing(&world->changes);
    }
    return status;
}

tw_status snapshot_deserialize(tw_world *world, const tw_snapshot *snapshot, uint32_t flags,
                               struct error *error)
{
    const bool is_sound = snapshot->purpose == FOR_MEMORY && snapshot->bytes.count;
    tw_status status = is_sound ? TW_OK : snapshot_rehearse(world, snapshot, flags, error);

    if (!status) {
        ticking_fire(world, FRAME_DESERIALIZE_STARTED);
        status = snapshot_restore(world, snapshot, flags, error);
        ticking_fire(world, FRAME_DESERIALIZE_COMPLETED);
    }
    if (status && snapshot->source)
        error_prefix(error, "%s: cannot load the snapshot: ", snapshot->source);
    else if (status)
        error_prefix(error, "cannot restore the snapshot: ");
    return status;
}

uint64_t snapshot_restore_count(const tw_world *world)
{
    const struct snapshots *snapshots = snapshots_of(world);

    return snapshots ? snapshots->restores : 0;
}

void snapshot_vacate(tw_world *world, bool spare_carried)
{
    release_world(world, spare_carried ? RELEASE_UNCARRIED : RELEASE_ALL);
    ticking_clear_posts(world);
    watches_free(&world->changes.watches);
    watches_free(&world->changes.parked.watches);
    store_forget_rows(&world->store);
}

void snapshots_set_start(tw_snapshot *snapshot, uint32_t flags)
{
    struct snapshots *snapshots = snapshots_of(snapshot->world);

    snapshot_free(snapshots->start);
    snapshots->start = snapshot;
    snapshots->start_flags = flags;
}

/* Its entities are bound up with the handles and the queued changes of one process. A replay is
 * left to whoever runs it. */
static tw_status check_sharing(const tw_snapshot *snapshot, struct error *error)
{
    struct reader in = snapshot_reader(snapshot, error);

    read_number(&in);
    if (sharing_of(snapshot->world).parts < 2 ||
        tw_run_mode(tw_world_context(snapshot->world)) == TW_MODE_REPLAY ||
        !saved_store_has_entities(in))
        return TW_OK;
    return error_set(error, TW_BAD_INPUT,
                     "%s: an ordinary snapshot does not load across ranks, since each would hold "
                     "all of it; run this world once on one rank with --load %s --ticks 0 --save "
                     "NEW, and then load NEW",
                     snapshot->source, snapshot->source);
}

bool snapshots_load_at_start(tw_world *world)
{
    struct snapshots *snapshots = snapshots_of(world);
    struct error error;

    if (!snapshots || !snapshots->start)
        return false;
    if (check_sharing(snapshots->start, &error) ||
        snapshot_deserialize(world, snapshots->start, snapshots->start_flags, &error))
        calls_fail(&world->thread.calls, error.status, "%s", error.message);
    snapshot_free(snapshots->start);
    snapshots->start = NULL;
    return true;
}
