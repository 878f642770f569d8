/* What must hold unless the host itself is wrong; never a check of a caller or of a file. A build
 * with --enable-assertions aborts when one fails, and any other does not evaluate them. */
#pragma once

#ifdef WITH_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define INVARIANT(condition) assert(condition)
#else
#define INVARIANT(condition) ((void)sizeof(!(condition)))
#endif
