/* One random program over several worlds that run the same plugins, beside a plain reference. It
 * covers what lies between entities and between worlds: references into scenes, services, settings
 * and a shared bus. */
#ifndef TESTS_MODEL_WORLDS_H
#define TESTS_MODEL_WORLDS_H

typedef struct {
    unsigned long crossed; /* posts that reached another world */
    unsigned long dangling;
    unsigned long restores;
} worlds_tally;

/* Fails the running test at the first disagreement. The seed alone decides the program. */
void run_worlds_program(unsigned long seed, worlds_tally *totals);

#endif
