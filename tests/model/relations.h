/* One random program on watched values, indexes, links, sparse components, trees, local entities,
 * ghosts, groups and snapshots together, beside model/relations_reference.h. A program with local
 * entities runs again without them, and its simulation must go the same way. */
#ifndef TESTS_MODEL_RELATIONS_H
#define TESTS_MODEL_RELATIONS_H

typedef struct {
    unsigned long found, observed, modified, reached, cloned, local_links, ghosts;
} relations_tally;

/* Fails the running test at the first disagreement. The seed alone decides the program. */
void run_relations_program(unsigned long seed, relations_tally *totals);

#endif
