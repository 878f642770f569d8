/* Snapshots in memory. A snapshot is one run of bytes that names its types, layouts, plugins and
 * authors, so it points into no plugin, and a restore converts whatever layout has changed.
 *
 * The calls here act at once, fire no events, and report only through `error`. */
#pragma once
#include "context/world.h"

#include <tickwell/snapshots.h>

/* Beside tw_snapshot_flags, for both the take and the restore of a reload:
 *
 *     snapshot_take(world, snapshot, SNAPSHOT_RELOAD, error);   a refusal changes nothing
 *     shut the old code down;
 *     snapshot_vacate(world, true);                             while the old hooks exist
 *     drop the owner, change layouts, init the new code, resolve the queries;
 *     snapshot_restore(world, snapshot, SNAPSHOT_RELOAD, error);
 *
 * If the init or the restore fails: vacate it wholly, bring the old code back, restore again.
 *
 * A value with save and load hooks is saved and released by the old code, and loaded by the new.
 * Any other owned value crosses as its bytes, for the new code to release; the restore refuses it
 * if its layout has changed or its release hook has gone. Such a snapshot must be restored with
 * success exactly once. Fields, components and monitors that have no place any more are dropped
 * with a log line; a number that would lose its value refuses the restore. */
enum { SNAPSHOT_RELOAD = 1 << 16 };

/* For the restore of a rewind: the waiting inputs, the pause and the pacing stay as they are. */
enum { SNAPSHOT_REWIND = 1 << 17 };

/* Owned by `owner`; free it with snapshot_free. Null without memory. */
tw_snapshot *snapshot_new(tw_world *world, owner_id owner);
void snapshot_free(tw_snapshot *snapshot);

tw_status snapshot_take(tw_world *world, tw_snapshot *snapshot, uint32_t flags,
                        struct error *error);

/* All or nothing. What was queued or spawned meanwhile, as by an init, is released and gone. */
tw_status snapshot_restore(tw_world *world, const tw_snapshot *snapshot, uint32_t flags,
                           struct error *error);

/* A restore between the two deserialize events, which a snapshot that fails its rehearsal does not
 * fire. The error says that it is about a restore, and names the file if there is one. */
tw_status snapshot_deserialize(tw_world *world, const tw_snapshot *snapshot, uint32_t flags,
                               struct error *error);

/* How many restores the world has had. */
uint64_t snapshot_restore_count(const tw_world *world);

/* Checks the envelope of portable bytes and exchanges them with the snapshot's own. `source` names
 * them in messages, and may be null. */
tw_status snapshot_adopt(tw_snapshot *snapshot, byte_array *bytes, const char *source,
                         struct error *error);

/* Whether a take could be done now, and need not wait for the end of the tick. */
bool snapshot_can_take_now(const tw_world *world);

/* True where the SDK's `call` may handle snapshot objects, and where it may also take or restore
 * one, which needs a started world. Otherwise they report the misuse. */
bool snapshots_allow_objects(tw_context *tw, const char *call);
bool snapshots_allow(tw_context *tw, const char *call);

/* Takes over a snapshot for the start to restore in place of the scenes. */
void snapshots_set_start(tw_snapshot *snapshot, uint32_t flags);
/* Once the plugins have initialised: whether there was one. A refusal fails the run. */
bool snapshots_load_at_start(tw_world *world);

/* Leaves the world with nothing but a bare global entity: no rows, commands, posts or kept
 * transitions, so that layouts can change. Calls no observer and cannot fail. With `spare_carried`
 * it does not release the owned values that cross a reload as bytes. */
void snapshot_vacate(tw_world *world, bool spare_carried);
