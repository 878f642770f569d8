/* Loading scenes into a world, whole or not at all, and unloading them. */
#pragma once
#include "scene/list.h"
#include "scene/plan.h"

enum { MAX_SCENE_BYTES = 1 << 30 };

/* A file, or text that stands for one. */
struct scene_source {
    const char *name;
    const char *text; /* null for a file */
    size_t size;
    bool is_watched; /* the file is the whole scene, and edits to it are to apply */
    bool is_shared;  /* as tw_share_start asks */
    const struct selection *selection; /* as in a plan */
    const struct error *refusal;       /* if the file is known to be unreadable */
};

/* Queues a new scene or, for a loader, a part of the one that it is building. */
tw_status scenes_load(tw_context *tw, const struct scene_source *source, struct error *error);

/* Gives an empty array the decoded text, as file_read_text does. */
tw_status scene_source_read(const struct scene_source *source, byte_array *text,
                            struct error *error);

/* Reads a source as JSON and calls scenes_spawn. An error starts with the name. */
tw_status scenes_spawn_json(tw_context *tw, const struct scene_source *source, struct error *error);

/* Adds a plan's entities and prefabs to the scene that is being loaded. */
tw_status scenes_spawn(tw_context *tw, struct scene_plan *plan, struct error *error);

/* Never null. */
const struct scene_list *scenes_of(const tw_world *world);
bool scenes_skip_unknown(const tw_world *world);
bool scenes_have_loader(const tw_world *world);

/* True where scenes, prefabs and clones may queue their changes; otherwise reports the misuse. */
bool scenes_allow(tw_context *tw, const char *call);
/* The same for a call that may change only local entities. */
bool scenes_allow_for(tw_context *tw, bool only_local, const char *call);
/* The same for a call that only the program that owns the world may make. */
bool scenes_allow_owner(tw_context *tw, const char *call);

/* After an unload or a restore: destroys the local entities whose scenes are gone. */
void scenes_drop_strays(tw_world *world);

/* Local entities are kept apart from the scenes that they belong to, which snapshots have. */
struct local_member {
    uint64_t scene;
    const char *name; /* of the scene, since a snapshot from another run may reuse its id */
    tw_entity entity;
};

/* The next live local entity of a scene, from `*place` on; null at the end, or if the callback sees
 * none. */
tw_entity scenes_next_local(tw_context *tw, const struct loaded_scene *scene, size_t *place);

/* Gives a scene the local entities that were spawned since the mark. False without memory. */
bool scenes_adopt_locals(tw_world *world, const struct loaded_scene *scene,
                         struct changes_mark mark);

/* Says that of the scenes up to that id, other processes have the other entities. */
void scenes_note_parts(tw_world *world, uint64_t last);

/* Writes the loaded scenes and their prefabs, in a form that does not depend on ids,
 * layouts or addresses. */
void scenes_save(const tw_world *world, struct writer *writer, bool with_entities);

/* Has the loader of a restore note or refuse what the prefabs in such bytes would lose. */
bool scenes_judge(tw_world *world, struct reader reader, struct loader *loader);

/* Replaces them with what scenes_save wrote. Damaged bytes give TW_BAD_INPUT; after any failure
 * nothing has changed. Prefabs are converted to the present layouts. It looks at no entity. */
tw_status scenes_restore(tw_world *world, struct reader reader);
