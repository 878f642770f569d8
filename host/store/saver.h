/* Writing types and their values into a snapshot. docs/snapshot-format.md has the bytes. */
#pragma once
#include "reflect/packing.h"
#include "reflect/saved_layout.h"
#include "store/owned.h"
#include "store/store.h"

/* How a type's values are written. Files have only the first four. */
enum value_form {
    FORM_PLAIN,
    FORM_ABSENT, /* not at all: they come back as the defaults */
    FORM_BUFFER,
    FORM_SAVED,  /* their listed fields, and what the save hook gives */
    FORM_COPIED, /* as copies from the copy hook, which the snapshot owns */
    FORM_CARRIED /* as they are, across a reload: the restore takes over what they own */
};

enum saved_type_flags {
    SAVED_TRANSIENT = 1,
    SAVED_SWITCHED = 2,
    SAVED_LOOSE = 4,       /* a tag that no plugin registers */
    SAVED_SWITCH_TIMES = 8 /* its switches are followed by when they last went on and off */
};

enum purpose { FOR_MEMORY, FOR_FILE, FOR_RELOAD };

/* Consecutive values of FORM_COPIED in a snapshot's bytes. */
struct copies {
    const struct type *type;
    size_t offset;
    size_t count;
};

typedef ARRAY(struct copies) copies_array;

struct written_type {
    uint32_t number; /* from 1 in order of first use; zero until then */
    enum value_form form;
    struct packing packing; /* if only listed fields are written */
    bool is_verbatim;       /* for tw_pack_entities, once it has written one value */
};

/* Zeroed is idle. It keeps its scratch from one snapshot to the next. */
/* Only a reload takes local entities along. Their handles, names and parents stay where they are.
 */
static inline bool purpose_takes(enum purpose purpose, const struct table *table)
{
    return !table->is_local || purpose == FOR_RELOAD;
}

struct saver {
    struct writer out;
    enum purpose purpose;
    struct store *store;
    struct calls *calls;
    copies_array *copies;
    ARRAY(struct written_type) types; /* by id */
    uint32_t type_count;
    ARRAY(struct table *) tables;
    byte_array scratch;
};

/* Call the first once the members up to `copies` are set, and the second in any case. */
void saver_begin(struct saver *saver);
void saver_end(struct saver *saver);
void saver_free(struct saver *saver);

/* Writes a reference to a type and, the first time, what it is. */
void save_type(struct saver *saver, const struct type *type);
/* A named section, if need be, with the tags of scenes that nothing has written so far. Queries may
 * name those although no entity has them. */
#define TAGS_SECTION "tags"
void save_unused_tags(struct saver *saver);
/* Writes the types of a table. */
void save_archetype(struct saver *saver, const struct table *table);
/* Writes `count` values as in a column, of a type that has been written. */
void save_values(struct saver *saver, const struct type *type, const char *values, size_t count);
/* Writes a layout and one value of it. */
void save_record(struct saver *saver, const tw_type *layout, const void *value);
