#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include "support/log.h"
#include "support/support.h"

#include <tickwell/run.h>

#define FIXTURES TEST_SOURCE_DIR "/tests/faults/fixtures/"
#define EXPORTED __attribute__((visibility("default")))

#define assert_ok(call) ck_assert_int_eq((call), TW_OK)

/* Options whose log goes to `logged`, but for lines below a warning. */
extern const tw_world_desc logging_options;

TCase *allocations_case(void);
TCase *dropped_case(void);
TCase *features_case(void);
TCase *limits_case(void);
TCase *plugins_case(void);
TCase *writes_case(void);

#endif
