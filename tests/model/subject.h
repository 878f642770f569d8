/* The real world's side: its component types, and a ledger of the values that own something. */
#ifndef TESTS_MODEL_SUBJECT_H
#define TESTS_MODEL_SUBJECT_H

#include "model/reference.h"

enum { NAMES = 3, MAX_VALUE_WORDS = 3 };

extern tw_context *host;
extern const tw_type *types[COMPONENTS];
extern const char *const names[NAMES];

/* Ends the test, naming the seed. */
_Noreturn void disagree(const char *format, ...) TW_PRINTF(1, 2);
#define require(condition, ...) ((condition) ? (void)0 : disagree(__VA_ARGS__))

/* Prints a line if MODEL_TRACE is set. */
void narrate(const char *format, ...) TW_PRINTF(1, 2);

/* Registers the types, and debug hooks on them if asked, and empties the ledger. */
void subject_open(tw_context *tw, unsigned long seed, bool hooked);

/* Writes the value that stands for `number` at `index` of an array of the component. */
void subject_value(component what, int32_t number, int32_t *array, size_t index);

/* Takes back a value that the world refused. */
void subject_take_back(component what, int32_t *value);

/* The number that a value stands for. It must be whole, and not released. */
int32_t subject_number(component what, const void *value);

/* How many given values have not been released, and the same for default ones. */
long subject_unreleased(void);
long subject_unreleased_defaults(void);

/* Whether the debug hooks, if there are any, have seen what the reference expects. */
bool subject_hooks_agree(void);

#endif
