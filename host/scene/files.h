/* The files that the scenes of a reloadable world came from, and which entities each entry made.
 * This is no part of the world: it is kept only so that edits to the files can be applied. */
#pragma once
#include "io/file_stamp.h"
#include "scene/list.h"
#include "scene/plan.h"

/* One loading of a file. */
struct scene_file {
    uint64_t scene;
    const char *path; /* this and all names are in the world's pool */
    const char *name; /* of the scene */
    struct file_stamp stamp;
    byte_array text; /* as it was last applied */
    /* The entries as they were loaded, without recipes. Their `rows` count in `entities`. */
    struct tree shape;
    struct map roots; /* names to nodes */
    entity_array entities;
    bool is_bound;     /* the three above are filled in; not yet, if a snapshot brought the scene */
    bool checks_names; /* a snapshot file has been loaded, whose handles may mean other entities */
};

/* Notes a file whose text has become that scene, and takes over the text. `plan` has just been
 * spawned, or is null if the scene came from a snapshot. False without memory. */
bool scene_files_add(tw_world *world, struct scene_file *model, const struct scene_plan *plan);

/* For one that was not added. */
void scene_file_free(struct scene_file *file);

/* Whether the world has a scene of that id and name. */
bool scene_file_is_loaded(const struct scene_file *file, const tw_world *world);

/* For a scene from a snapshot: takes its entities to be those of `plan`, in order. False without
 * memory. */
bool scene_file_bind(struct scene_file *file, tw_world *world, const struct scene_plan *plan);

/* Before a scene gets this id, which a restore may have freed. */
void scene_files_forget_from(tw_world *world, uint64_t scene);
/* After a snapshot file has been loaded. */
void scene_files_distrust(tw_world *world);

/* The next of those whose scene is loaded, oldest first, or null. Start with `*at` zero. */
struct scene_file *scene_files_next(const tw_world *world, size_t *at);

/* The entity that a node of the shape made at `index`, dead or alive; null if there is none. */
tw_entity scene_file_entity(const struct scene_file *file, const tw_world *world, uint32_t node,
                            size_t index);
