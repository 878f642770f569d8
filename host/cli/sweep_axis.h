/* One --vary: a key, and a list or a range of values for it. */
#pragma once
#include "cli/arguments.h"

enum { AXIS_NUMBER_SIZE = 64 };

struct axis {
    char *key;
    uint64_t count;
    struct words items; /* of a list, as typed */
    struct words cells; /* the same without their quotes */
    /* A range is counted in whole units of its last decimal place, so that no error adds up. */
    int64_t from, step;
    int places;
};

/* Fills a zeroed axis from SECTION.KEY=VALUES, or says what is wrong. Free it either way. */
enum exit_status axis_read(struct axis *axis, const char *text);
void axis_free(struct axis *axis);

/* A value as --set takes it, and as the table shows it. It may lie in `room`. */
const char *axis_setting(const struct axis *axis, uint64_t index, char room[AXIS_NUMBER_SIZE]);
const char *axis_cell(const struct axis *axis, uint64_t index, char room[AXIS_NUMBER_SIZE]);
