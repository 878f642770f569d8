/* The checksums of the confirmed steps, with their shares, by how many steps were done. */
#pragma once
#include "terms.h"
#include "timeline.h"

struct audit_entry {
    uint32_t checksum;
    struct packet shares; /* each a name, 1 for a plugin's state or 0, and a word */
};

/* Zeroed but for `done`, it is empty. */
struct audit {
    uint64_t done; /* of the newest entry */
    struct audit_entry entries[HISTORY];
};

void audit_free(struct audit *audit);

/* Takes the checksums of kept steps, up to that with `done` steps done. A failure fails the run. */
void audit_extend(tw_context *tw, struct audit *audit, uint64_t done);

static inline const struct audit_entry *audit_at(const struct audit *audit, uint64_t done)
{
    return &audit->entries[done % HISTORY];
}

/* Names the shares that differ from another peer's. A fault in those fails their parser. */
void audit_compare(const struct audit_entry *entry, struct parser *shares,
                   char names[MESSAGE_SIZE]);
