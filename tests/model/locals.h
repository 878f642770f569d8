/* One random program on twin worlds, of which only one gets local entities. The simulation must be
 * the same in both, and the local entities what a plain reference says. */
#ifndef TESTS_MODEL_LOCALS_H
#define TESTS_MODEL_LOCALS_H

typedef struct {
    unsigned long compared; /* live local entities */
    unsigned long orphans;
    unsigned long restores;
    unsigned long rewinds;
} locals_tally;

/* Fails the running test at the first disagreement. The seed alone decides the program. */
void run_locals_program(unsigned long seed, locals_tally *totals);

#endif
