/* One random program, run on a real world and on the reference in step. */
#ifndef TESTS_MODEL_PROGRAM_H
#define TESTS_MODEL_PROGRAM_H

/* How much has been compared, so that a test can tell that its programs did something. */
typedef struct {
    unsigned long observed;
    unsigned long drained;
    unsigned long posts;
    unsigned long restores;
    unsigned long replays;
} tally;

/* Fails the running test at the first disagreement. The seed alone decides the program. */
void run_program(unsigned long seed, tally *totals);

#endif
