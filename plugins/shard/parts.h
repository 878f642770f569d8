/* The files of a save: chunks of bytes, each after its size and its hash, and an empty one last.
 * A failure fails the run, with the file's name. */
#pragma once
#include "list.h"

#include <limits.h>
#include <stdio.h>

/* Stands for SAVE.parts/TOKEN.NUMBER. */
struct part_name {
    const char *save;
    uint64_t token;
    uint32_t number;
};

struct part {
    struct run *run;
    FILE *file;
    uint64_t seed; /* of the next hash, so that no chunk passes for another */
    char path[PATH_MAX];
};

bool part_create(struct part *part, struct run *run, struct part_name name);
void part_write(struct part *part, const byte_list *chunk);
/* Syncs and closes it, or removes it if the run has failed. */
void part_finish(struct part *part);

bool part_open(struct part *part, struct run *run, struct part_name name);
/* Reads the next chunk, or with null passes over it. False at the end. */
bool part_read(struct part *part, byte_list *chunk);
void part_close(struct part *part);

/* Whether this rank sees all the parts up to that number. */
bool parts_are_visible(struct run *run, struct part_name last);

/* Removes the parts that have another token. */
void parts_remove_others(struct part_name name);
