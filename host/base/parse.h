/* Strict readers for the values of settings, the same in every locale. A bad value gives
 * TW_BAD_INPUT, leaves `*value` alone, and says only why, as in `"1,5" is not a number; write a
 * decimal point, not a comma`: the caller puts the place and the key before that. */
#pragma once
#include "base/error.h"

/* A finite decimal number, with an optional exponent. */
tw_status parse_number(const char *text, double *value, struct error *error);

/* A whole number, read exactly: "12", "12.0", "1e6" or "0x1f". */
tw_status parse_integer(const char *text, int64_t *value, struct error *error);
tw_status parse_unsigned(const char *text, uint64_t *value, struct error *error);

/* true, yes, on or 1; false, no, off or 0; in any case. */
tw_status parse_boolean(const char *text, bool *value, struct error *error);
