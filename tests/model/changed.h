/* A system with a `changed` term, which must have been shown the present value of every entity
 * that it matches by the end of each run. */
#ifndef TESTS_MODEL_CHANGED_H
#define TESTS_MODEL_CHANGED_H

#include "model/subject.h"

/* Draws its query and registers it as "look". `after` is called last in each of its runs. */
void changed_open(void (*after)(void));

/* Flips the switches that the query names, writes what it watches, and flips them back, with a
 * `step` after each flip. Single draws seldom produce that. */
void changed_write_behind_switches(void (*step)(void));

#endif
