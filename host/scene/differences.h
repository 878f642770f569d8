/* What an edit has changed in a scene's entries. It compares what the two texts say, not the values
 * that result, so that a new default or an edited prefab is no edit of an entry. */
#pragma once
#include "reflect/json_lines.h"
#include "scene/files.h"

/* One element of a field that is to get the plan's value or, without a field, a buffer that is to
 * get the plan's length. */
struct difference {
    uint32_t node; /* of the plan */
    uint32_t item;
    const struct ingredient *ingredient;
    const tw_field *field;
    uint32_t offset;
    uint32_t size;
};

/* Fill in the first four. */
struct differences {
    tw_world *world;
    const struct scene_file *file;
    const struct scene_plan *plan; /* of the new text */
    struct error *error;
    ARRAY(uint32_t) loaded; /* for each node of the plan, that of the file's shape or NO_NODE */
    ARRAY(struct difference) list;
    size_t left_out;             /* edits that are not of values */
    struct error first_left_out; /* has its place */
    byte_array scratch;
};

/* Refuses a value that refers to an entry which the running world does not have. */
tw_status differences_find(struct differences *differences, json_t *old_root,
                           struct json_document *document);

/* The node of the file's shape for a tree_reference or plan_reference; NO_NODE if there is none. */
uint32_t differences_target(const struct differences *differences, tw_entity reference);
tw_status differences_refuse_target(const struct differences *differences, tw_entity reference,
                                    const struct place *place);

void differences_free(struct differences *differences);
