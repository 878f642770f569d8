/* Snapshots, the checksum and rollback. None of it may be called in a parallel job. A refusal
 * leaves the world as it was and does not fail the run; tw_error has the reason. */
#ifndef TICKWELL_SNAPSHOTS_H
#define TICKWELL_SNAPSHOTS_H

#include "components.h"

TW_BEGIN_DECLS

/* All that decides how a world goes on, apart from its code, settings and subscriptions. */
typedef struct tw_snapshot tw_snapshot;

/* The first is for taking a snapshot, and the second for restoring one. */
enum tw_snapshot_flags {
    /* Takes the form that tw_snapshot_bytes gives: listed fields only, and no transient values. */
    TW_PORTABLE = 1,
    /* Lets a restore drop, with a warning each, what the world has no place for. */
    TW_ALLOW_DROPPING = 2,
    /* With TW_PORTABLE: leaves out the entities, the singletons' values and all that is queued or
     * kept about them, for a plugin that saves those with tw_pack_entities. Since 1.1. */
    TW_WITHOUT_ENTITIES = 4
};

/* An empty snapshot, for this world alone. It is freed, at the latest, when its plugin is unloaded
 * or the world is freed. Null without memory. */
TW_API tw_snapshot *tw_snapshot_new(tw_context *tw);

/* A restore that is waiting for the end of the tick still happens. Null is ignored. */
TW_API void tw_snapshot_free(tw_context *tw, tw_snapshot *snapshot);

/* Replaces what the snapshot holds, reusing its memory: at once between ticks and in a handler of
 * *fixed update completed*, and otherwise when the tick ends. A component with a release hook is
 * refused unless it has save and load hooks or, without TW_PORTABLE, a copy hook. After a refusal
 * the snapshot is empty; a refusal that had to wait is logged. */
TW_API tw_status tw_take_snapshot(tw_context *tw, tw_snapshot *snapshot, uint32_t flags);

/* Puts the world back as it was, wholly or not at all, and keeps the snapshot: at once between
 * ticks, and otherwise when the tick ends, where a refusal is logged. Fires the two deserialize
 * events and no observer. Ends all pointers to values, even if it is refused. */
TW_API tw_status tw_restore_snapshot(tw_context *tw, tw_snapshot *snapshot, uint32_t flags);

/* Whether it holds a world; if so, and `step` is not null, how many steps that world had done. */
TW_API bool tw_snapshot_step(const tw_snapshot *snapshot, uint64_t *step);

/* The bytes of a portable snapshot, as in a file, which last until it next changes. Null with a
 * zero `*size` for any other. */
TW_API const void *tw_snapshot_bytes(const tw_snapshot *snapshot, size_t *size);

/* Makes the snapshot hold a copy of such bytes, from any world. TW_BAD_INPUT, with the snapshot
 * unchanged, if they are damaged, cut short or from a newer Tickwell. */
TW_API tw_status tw_snapshot_from_bytes(tw_context *tw, tw_snapshot *snapshot, const void *bytes,
                                        size_t size);

/* Take a portable snapshot and write it whole or not at all; read one and restore it. During a
 * tick they wait as the calls above do. */
TW_API tw_status tw_save_snapshot(tw_context *tw, const char *path);
TW_API tw_status tw_load_snapshot(tw_context *tw, const char *path, uint32_t flags);

/* Reads a file for tw_world_start to restore in place of loading the scenes; a refusal then fails
 * the start. Only before the start, and for the context of the program that owns the world. */
TW_API tw_status tw_set_start_snapshot(tw_context *tw, const char *path, uint32_t flags);

/* A hash of the entities with their names, parents, tags, switches and listed fields, and of
 * listed plugin state, but of nothing transient. Zero without memory, which fails the run. */
TW_API uint64_t tw_checksum(tw_context *tw);

/* The share of one component or tag: who has it, and with which values. Zero if nobody has. */
TW_API uint64_t tw_component_checksum(tw_context *tw, tw_id id);

/* Keeps a snapshot of the start of each of the last `count` steps, and the inputs of each. The
 * world keeps the most that any plugin has asked for. A restore or a reload forgets them all, and
 * so, with an error in the log, does a snapshot that is refused. */
TW_API tw_status tw_keep_steps(tw_context *tw, uint32_t count);

/* The oldest step that is kept; tw_step_number if none is. */
TW_API uint64_t tw_oldest_step(tw_context *tw);

/* One share of a checksum: of a component, of "(entities)", "(names)" or the like, or, if
 * `is_state`, of the plugin of that name. The name lasts until the next reload. Since 1.1. */
typedef void tw_share_fn(void *data, const char *name, bool is_state, uint64_t share);

/* Gives what tw_checksum was at the start of a step, in its latest run, and shows its shares to
 * `visit`, which may be null and may not call the SDK. TW_BAD_INPUT unless the step was kept while
 * TW_KEEP_CHECKSUMS was on, or is tw_step_number and has not begun. Since 1.1. */
TW_API tw_status tw_kept_checksum(tw_context *tw, uint64_t step, uint64_t *checksum,
                                  tw_share_fn *visit, void *data);

/* tw_input and tw_input_event_to for a step of the caller's choice, on the world's thread. One for
 * a step to come waits for it, and is part of snapshots meanwhile. One for a step that has taken
 * its inputs is a correction, as below, and a tw_rewind to that step. Since 1.1. */
TW_API tw_status tw_input_at_type(tw_context *tw, uint64_t step, tw_entity entity,
                                  const tw_type *type, const void *value);
TW_API tw_status tw_input_event_at_type(tw_context *tw, uint64_t step, tw_entity target,
                                        const tw_type *type, const void *payload);
#define tw_input_at(tw, step, entity, T, ...) \
    tw_input_at_type(tw, step, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))
#define tw_input_event_at(tw, step, target, T, ...) \
    tw_input_event_at_type(tw, step, target, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))

/* These change the inputs of a kept step, for the next rewind to use; any other step is
 * TW_BAD_INPUT. The first replaces the value that the step gave an entity's component, or adds one;
 * the second adds an event; the third takes away the values and events of a type for an entity. */
TW_API tw_status tw_correct_input_type(tw_context *tw, uint64_t step, tw_entity entity,
                                       const tw_type *type, const void *value);
TW_API tw_status tw_correct_event_type(tw_context *tw, uint64_t step, tw_entity target,
                                       const tw_type *type, const void *payload);
TW_API tw_status tw_cancel_input_type(tw_context *tw, uint64_t step, tw_entity entity,
                                      const tw_type *type);
#define tw_correct_input(tw, step, entity, T, ...) \
    tw_correct_input_type(tw, step, entity, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))
#define tw_correct_event(tw, step, target, T, ...) \
    tw_correct_event_type(tw, step, target, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))
#define tw_cancel_input(tw, step, entity, T) tw_cancel_input_type(tw, step, entity, TW_TYPE_OF(T))

/* Restores the start of a kept step and runs the ticks from there to the present again,
 * with their inputs and without `input` and `render` systems. At once between ticks; otherwise one
 * rewind, to the oldest step asked for, follows the tick. Refused unless in TW_MODE_RUN. */
TW_API tw_status tw_rewind(tw_context *tw, uint64_t step);

/* The same, but stays at the start of that step, and forgets it and the later ones. During one
 * tick, a rewind and a step back exclude each other: the second is TW_BAD_INPUT. */
TW_API tw_status tw_step_back(tw_context *tw, uint64_t step);

TW_END_DECLS

#endif
