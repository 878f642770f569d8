/* One random program on watched values, indexes and links, beside model/relations_reference.h. */
#ifndef TESTS_MODEL_RELATIONS_H
#define TESTS_MODEL_RELATIONS_H

typedef struct {
    unsigned long found, observed, modified, reached;
} relations_tally;

/* Fails the running test at the first disagreement. The seed alone decides the program. */
void run_relations_program(unsigned long seed, relations_tally *totals);

#endif
