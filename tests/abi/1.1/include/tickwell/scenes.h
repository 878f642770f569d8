/* Scenes, prefabs and clones: entities made from data or from each other. The calls that make or
 * destroy entities queue their changes as tw_spawn and tw_destroy do, and are misuse during init
 * and in a parallel job. Each macro stands for the function above it. */
#ifndef TICKWELL_SCENES_H
#define TICKWELL_SCENES_H

#include "entities.h"

TW_BEGIN_DECLS

/* One loading of a scene. Zero is null; ids are not reused, but a restore rewinds them. */
typedef struct tw_scene {
    uint64_t id;
} tw_scene;

/* Spawns the entities of a scene file and puts its prefabs in force. A file may be loaded any
 * number of times. `scene` may be null. A bad file gives TW_BAD_INPUT with the reason in tw_error,
 * leaves the world as it was, and does not fail the run. */
TW_API tw_status tw_load_scene(tw_context *tw, const char *path, tw_scene *scene);

/* The same for `size` bytes of JSON; `source` stands for the file's name. */
TW_API tw_status tw_load_scene_text(tw_context *tw, const char *source, const char *text,
                                    size_t size, tw_scene *scene);

/* Queues the destruction of the scene's entities and their descendants, with TW_CAUSE_UNLOAD, and
 * withdraws its prefabs. What it gave the global entity stays. TW_BAD_INPUT if it is not loaded. */
TW_API tw_status tw_unload_scene(tw_context *tw, tw_scene scene);

/* Gives a live entity to a scene at once, so that it and its descendants go when that is unloaded.
 * TW_BAD_INPUT if the scene is not loaded or the entity is dead or global; the run goes on. Since
 * 1.1. */
TW_API tw_status tw_add_to_scene(tw_context *tw, tw_scene scene, tw_entity entity);

/* An entity field that holds a handle. Its layout is fixed. */
typedef struct tw_reference {
    tw_entity entity; /* whose field it is */
    tw_entity target;
    const tw_type *component;
    const tw_field *field;
    uint32_t item;    /* in a buffer component; otherwise zero */
    uint32_t element; /* in an array field; otherwise zero */
} tw_reference;

/* The references that unloading the scene now would leave dangling: those from entities that would
 * stay to entities that would go. Writes up to `capacity`, and returns how many there are. */
TW_API size_t tw_scene_dangling(tw_context *tw, tw_scene scene, tw_reference *out, size_t capacity);

/* Writes up to `capacity` of the loaded scenes, oldest first, and returns how many there are. */
TW_API size_t tw_loaded_scenes(tw_context *tw, tw_scene *out, size_t capacity);

/* The scene's "name", or else its file's; null if it is not loaded. Lasts as long as the world. */
TW_API const char *tw_scene_name(tw_context *tw, tw_scene scene);

/* Writes up to `capacity` of the scene's entities that are still alive, in the file's order and
 * then as they were added, and returns how many there are. */
TW_API size_t tw_scene_entities(tw_context *tw, tw_scene scene, tw_entity *out, size_t capacity);

/* The first of them with that name, or null. Its time grows with the scene; tw_find's does not. */
TW_API tw_entity tw_scene_find(tw_context *tw, tw_scene scene, const char *name);

/* Whether a loaded scene defines the prefab. Of several with one name, the newest is in force. */
TW_API bool tw_has_prefab(tw_context *tw, const char *prefab);

/* Spawns `count` instances of a prefab, in no scene. `out` gets their roots, which have no names;
 * their children have theirs. Values can be edited by handle at once. `out` may be null. An unknown
 * prefab fails the run with TW_BAD_INPUT. */
TW_API tw_status tw_instantiate_entities(tw_context *tw, const char *prefab, size_t count,
                                         tw_entity *out, const char *site);
#define tw_instantiate_many(tw, prefab, count, out) \
    tw_instantiate_entities(tw, prefab, count, out, TW_HERE)

/* The same for one entity; null on failure. */
TW_API tw_entity tw_instantiate_entity(tw_context *tw, const char *prefab, const char *site);
#define tw_instantiate(tw, prefab) tw_instantiate_entity(tw, prefab, TW_HERE)

/* Spawns `count` copies of a live entity as it is now: its values, buffers, switches and parent,
 * but not its name, children, scene or cleanup components. `out` may be null. If the original is
 * dead or global, or a component has a release hook and no copy hook, or a copy hook fails, nothing
 * is spawned and the reason is in tw_error; the run goes on. */
TW_API tw_status tw_clone_entities(tw_context *tw, tw_entity original, size_t count, tw_entity *out,
                                   const char *site);
#define tw_clone_many(tw, original, count, out) tw_clone_entities(tw, original, count, out, TW_HERE)

/* The same for one copy; null on failure. */
TW_API tw_entity tw_clone_entity(tw_context *tw, tw_entity original, const char *site);
#define tw_clone(tw, original) tw_clone_entity(tw, original, TW_HERE)

/* The same with all its descendants, which keep their names and order. An entity field that refers
 * to one of the originals refers to its copy. They are the descendants as of the last submission
 * or, if `root` was spawned since, as they are queued. Since 1.1. */
TW_API tw_entity tw_clone_tree_of(tw_context *tw, tw_entity root, const char *site);
#define tw_clone_tree(tw, root) tw_clone_tree_of(tw, root, TW_HERE)

/* The descendant that a path such as "turret/barrel" leads to, or null. Each name is that of the
 * first child that has it, or else of one whose change of parent is queued, so the children of a
 * new instance are found at once. Callable from any callback. Since 1.1. */
TW_API tw_entity tw_find_child(tw_context *tw, tw_entity entity, const char *path);

/* The same for a path such as "ship/turret", which starts at the oldest entity of the first name
 * that has such a descendant. An entity that has the whole text as its name wins. Since 1.1. */
TW_API tw_entity tw_find_path(tw_context *tw, const char *path);

/* Takes the next piece of a stream. False stops it, as for a full disk. */
typedef bool tw_write_fn(void *data, const char *bytes, size_t size);

/* Streams the entities that queries see, the global entity and the prefabs in force as a scene that
 * loads again to the same values. Transient components are left out. Not in a parallel
 * job. TW_FAILED if `write` refuses; the run goes on. */
TW_API tw_status tw_write_scene(tw_context *tw, tw_write_fn *write, void *data);

/* The same to a file, which is written whole or not at all. */
TW_API tw_status tw_dump_scene(tw_context *tw, const char *path);

/* Spawns what the file at `path` describes, with the ordinary calls; it may not submit. All that it
 * spawns forms the scene, with the entities and prefabs of any JSON that it passes to tw_load_scene
 * or tw_load_scene_text. If it returns anything but TW_OK, all that it queued is taken back, and
 * the text that it left in `reason`, which holds `capacity` bytes, goes to tw_error. */
typedef tw_status tw_scene_loader_fn(tw_context *tw, const char *path, void *data, char *reason,
                                     size_t capacity);

/* For the `flags` of a tw_scene_options. */
enum tw_scene_flags {
    TW_SKIP_UNKNOWN = 1 /* unknown components and fields are warnings instead of errors */
};

/* How a world reads its scenes; see tw_set_scene_options. */
typedef struct tw_scene_options {
    uint32_t size;
    uint32_t flags;             /* tw_scene_flags */
    tw_scene_loader_fn *loader; /* gets every file in place of the JSON reader */
    void *data;
} tw_scene_options;

/* Replaces the world's scene options. Only for the context of the program that owns the world. */
TW_API tw_status tw_set_scene_options(tw_context *tw, const tw_scene_options *options);

/* Lists a file for tw_world_start to load, in order, before *ready*. Only before the start, and for
 * the context of the program that owns the world. A bad file fails the start. */
TW_API tw_status tw_add_start_scene(tw_context *tw, const char *path);

/* Writes one field of `value`, which points to the whole struct, as JSON in the form that scenes
 * use, but with a handle as "INDEX:GENERATION" or null, and a named value as its number. As
 * snprintf: returns the full length, and ends what fits with a zero byte. Callable from any thread.
 */
TW_API size_t tw_format_field(const tw_field *field, const void *value, char *text,
                              size_t capacity);

/* The same for all listed fields, as one JSON object on one line, with named values by name. */
TW_API size_t tw_format_value(const tw_type *type, const void *value, char *text, size_t capacity);

/* The reverse: sets one field of `value` from JSON. TW_BAD_INPUT, with the reason in tw_error and
 * `value` unchanged, if it is not of the field's kind and range; the run goes on. */
TW_API tw_status tw_parse_field(tw_context *tw, const tw_field *field, void *value,
                                const char *json);

/* The same for the fields that a JSON object names; the others keep their values. It also reads
 * named values by name. */
TW_API tw_status tw_parse_value(tw_context *tw, const tw_type *type, void *value, const char *json);

TW_END_DECLS

#endif
