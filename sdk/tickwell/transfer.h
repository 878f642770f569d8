/* Entities that live in more than one process: ids that hold everywhere, read-only copies, and
 * the bytes in which an entity travels. Since 1.1. */
#ifndef TICKWELL_TRANSFER_H
#define TICKWELL_TRANSFER_H

#include "random.h"
#include "scenes.h"

TW_BEGIN_DECLS

/* A component that a plugin may register, without flags. Unless it is zero, tw_random_for goes by
 * it in place of the handle, from when tw_get finds it until the end of the submission that
 * destroys the entity. Clones do not get it, and an exact scope need not list it. Since 1.1. */
typedef struct tw_stable_id {
    uint64_t value;
} tw_stable_id;

TW_TYPE(tw_stable_id, value);

/* The id for a child of `parent`, which may be the global entity. It depends on the parent's id,
 * the seed, the step (between steps also the tick), the running system or handler, and `place`,
 * which must differ among the children that share all those. Its top bit is set. Callable from any
 * callback or job. Since 1.1. */
static inline tw_stable_id tw_child_id(tw_context *tw, tw_entity parent, uint64_t place)
{
    tw_random random = tw_random_for(tw, parent);
    tw_stable_id id;

    random.state = ~random.state + place * UINT64_C(0xD1342543DE82EF95);
    id.value = tw_random_bits(&random) | UINT64_C(1) << 63;
    return id;
}

/* A tag that a plugin may register, without flags, for copies of entities that live elsewhere.
 * Reads by handle find a ghost. Queries, systems and observers pass it over unless they name the
 * tag, and those that do have no `mut` term. Gaining or losing the tag has TW_CAUSE_HAND_OVER. The
 * plugins that register it keep the ghosts, unless one has called tw_share_start: then that one
 * alone does. It is misuse for any other to write, change or destroy a ghost.
 * A ghost is not counted by tw_entity_count, leaves no tombstone, and no policy acts on its links.
 * Clones do not get the tag. Since 1.1. */
TW_TAG(tw_ghost);

/* Makes this world number `part`, from 0, of `parts` that start from the same files. It then parses
 * and spawns only its share of the scenes of the start, in whole trees, and the world entity. Their
 * entities get a tw_stable_id, which does not depend on `parts`; one that the file gives stays if
 * its top bit is clear. One that another world has, and that this share may refer to, is a ghost
 * with only its id, name and children. With several parts, such a scene cannot be unloaded, and a
 * snapshot for the start must be TW_WITHOUT_ENTITIES. It has no effect on a scene loader. While the
 * plugin is loaded, the policies of links wait for tw_apply_policies, whatever `parts` is. For the
 * init of a plugin that has registered both types. Since 1.1. */
TW_API tw_status tw_share_start(tw_context *tw, uint32_t part, uint32_t parts);

/* A frame event, in a world that has the tag tw_ghost: the moment to bring ghosts up to date. It
 * comes before the turn of each `fixed` system, whether or not that will run. It is left out for
 * one with TW_OWN_ROWS that follows a system which cannot submit: one with a query, and without
 * `begin`, `end` or TW_SUBMIT_AFTER. Since 1.1. */
#define TW_BEFORE_SYSTEM "frame.before_system"

/* Another, for each `required` query of a `fixed` system or of its groups, when that has been
 * tested. A handler may change the outcome, as when only another world has a match. Since 1.1. */
#define TW_REQUIREMENT_TESTED "frame.requirement_tested"

/* Its payload. */
typedef struct tw_requirement {
    bool *is_met;
} tw_requirement;

TW_OPAQUE_TYPE(tw_requirement);

/* What tells whether a ghost was read when its original may already have changed. The numbers order
 * the systems and the other parts of all steps, alike in worlds that have the same schedule and
 * have taken the same steps. The names are those of callbacks, and last as long as the world. */
typedef struct tw_usage {
    uint64_t first_write; /* of any entity but the global one; a `mut` term counts as one */
    uint64_t last_read;   /* of a ghost, during a step or a start from scenes */
    const char *writer;   /* null if there was no write; likewise `reader` */
    const char *reader;
    uint64_t first_reindex; /* when its look-ups first came to give other answers, or zero */
    uint64_t last_lookup;   /* whatever it found, at the same times as a read */
    const char *looker;     /* null if there was no look-up */
    bool was_listed; /* a query has shown the ghosts to a reader, which so saw which there are */
    bool owns_data;  /* it has hooks, so its listed fields are not all of a value */
    uint8_t reserved[6];
} tw_usage;

/* The usage of a component since the last call for it, in a world that has the tag tw_ghost. For
 * that tag, any submitted change is a write, and any look at a ghost but for its id is a read. So
 * is any query that names it. For tw_stable_id, it is the usage of the entities' names. Writes of
 * transient components are left out, as is what the plugins that keep the ghosts do. Not in a
 * parallel job. Since 1.1. */
TW_API tw_usage tw_take_usage(tw_context *tw, tw_id component);

/* The callbacks of the next two functions. They may read the world but not change it. */
typedef void tw_doomed_fn(tw_context *tw, tw_entity entity, void *data);
typedef bool tw_target_fn(tw_context *tw, tw_entity target, void *data);

/* Applies the policies of the links whose targets were dead at the last submission, and of
 * TW_LINK_DESTROY for those whose destroy is queued. It goes by the links and parents of that
 * submission, so do nothing but destroy entities in between. It writes at once, but only queues
 * removals and destroys, so the parts of a world can tell each other of those until none has any
 * more, and then submit. `has_acted` is set to whether it has written or queued anything, and
 * `doomed` gets each entity whose destroy is now queued; both may be null. Callable where tw_submit
 * is. Since 1.1. */
TW_API tw_status tw_apply_policies(tw_context *tw, bool *has_acted, tw_doomed_fn *doomed,
                                   void *data);

/* As tw_sync, but callable where tw_submit is: for a plugin that is about to send entities away, to
 * which posts may be waiting. Unless `is_due` is null, it delivers only the posts whose targets
 * that picks. Inside a delivery of posts it only submits. Since 1.1. */
TW_API tw_status tw_submit_and_deliver(tw_context *tw, tw_target_fn *is_due, void *data);

/* The keys that stand for these handles in packed entities. Other keys are the caller's. */
enum tw_reserved_key { TW_KEY_NULL = 0, TW_KEY_GLOBAL = 1, TW_KEY_DEAD = 2 };

/* The handle for such a key. The global entity's index has no second generation. Since 1.1. */
static inline tw_entity tw_reserved_entity(uint64_t key)
{
    const tw_entity entity = {0, TW_CAST(uint32_t, key)};
    return entity;
}

/* How handles cross to another world. The functions may read the world but not change it. */
typedef struct tw_packer {
    uint32_t size;
    uint32_t flags; /* TW_ALLOW_DROPPING, or none */
    /* For packing: the key of a live entity, which is above TW_KEY_DEAD. */
    uint64_t (*key_of)(tw_context *tw, tw_entity entity, void *data);
    tw_write_fn *write; /* gets all the bytes at once; may be null */
    /* For unpacking: the entity that has such a key here. */
    tw_entity (*entity_of)(tw_context *tw, uint64_t key, void *data);
    void *data;
} tw_packer;

/* Packs live entities that are not local, as a snapshot file has them: with their names, parents,
 * components, buffers and switches, but with keys for handles, and without the tag tw_ghost. List
 * parents before their children, and those in their order. The global entity brings the listed
 * state of all plugins, and what the prefabs refer to, for a world that has those prefabs from a
 * snapshot of this one. Unless `checksum` is null, a hash of each entity is added to it, which
 * depends on no handle. A failure fails the run. Not in a parallel job. Since 1.1. */
TW_API tw_status tw_pack_entities(tw_context *tw, const tw_packer *packer,
                                  const tw_entity *entities, size_t count, uint64_t *checksum);

/* Makes the live entities that have the packed keys into copies of what was packed; ghosts stay
 * ghosts. A watched value is `modified` for the same systems as where it was packed, if both worlds
 * have run those in the same order. Before the start, observers of TW_MODIFIED are told nothing. It
 * is complete after the next submission, and until then nothing else may be queued for them or
 * written to them. Layouts are converted as for a snapshot file. Malformed bytes, like any failure,
 * fail the run; there is no checksum to show that a value is damaged. Callable where structural
 * changes are, but not in a parallel job. Since 1.1. */
TW_API tw_status tw_unpack_entities(tw_context *tw, const tw_packer *packer, const void *bytes,
                                    size_t size);

TW_END_DECLS

#endif
