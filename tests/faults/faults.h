#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include "support/support.h"

#include <tickwell/run.h>

#define assert_ok(call) ck_assert_int_eq((call), TW_OK)

/* Options whose log goes to `logged`, as far as it fits, but for lines below a warning. */
extern const tw_world_desc logging_options;
extern char logged[4096];

TCase *allocations_case(void);
TCase *dropped_case(void);
TCase *limits_case(void);

#endif
