#pragma once
#include "support/support.h"

/* The ways in which a sparse component differs from one in tables. */
TCase *rules_case(void);
