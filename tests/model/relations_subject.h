/* The real world of a program of model/relations.h: its components, systems and observers, and how
 * it is compared with the reference. */
#ifndef TESTS_MODEL_RELATIONS_SUBJECT_H
#define TESTS_MODEL_RELATIONS_SUBJECT_H

#include "model/relations.h"
#include "model/relations_reference.h"

#include <tickwell/embed.h>

typedef struct {
    int32_t n;
} Number;
typedef struct {
    tw_entity who;
} Pointer;

TW_TYPE_AS(Health, Number, n);
TW_TYPE_AS(Cell, Number, n);
TW_TYPE_AS(Aim, Pointer, who);
TW_TYPE_AS(Bag, Pointer, who);

extern const tw_type *const parts[PARTS];
extern const char *const group_names[GROUPS];

typedef struct {
    unsigned long seed;
    relations_tally *totals;
    tw_world *world;
    tw_context *tw;
    tw_snapshot *snapshot;
    relations now, saved;
    uint64_t observed;
    uint64_t modified; /* a bit for each thing that a system with `modified Health` was shown */
    bool is_cell_indexed;
    bool is_health_enableable;
    bool has_ghosts;
    bool has_locals;
    bool is_local_turn;
    tw_random local_random; /* so that the simulation draws the same without local entities */
    uint64_t history;       /* a digest of what the simulation has seen */
} relations_run;

extern relations_run run;

#define agree(condition) ((condition) ? (void)0 : differ(#condition))
void differ(const char *condition);

tw_entity handle_of(int who);
/* Adds a fact to the history. */
void note(uint64_t fact);

/* Starts a world with storage, policies and features that are drawn at random. */
void open_relations_world(void);
void compare_relations(void);

#endif
