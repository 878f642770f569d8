#include "audit.h"

#include <stdio.h>
#include <string.h>

struct share {
    const char *name;
    bool is_state;
    uint32_t value;
};

void audit_free(struct audit *audit)
{
    for (size_t i = 0; i < HISTORY; i++)
        packet_free(&audit->entries[i].shares);
}

static void put_share(void *out, const char *name, bool is_state, uint64_t share)
{
    put_text(out, name);
    put_number(out, is_state);
    put_word(out, (uint32_t)share);
}

static struct share get_share(struct parser *in)
{
    struct share share = {.name = get_text(in)};

    share.is_state = get_number(in, 0, 1);
    share.value = get_word(in);
    return share;
}

void audit_extend(tw_context *tw, struct audit *audit, uint64_t done)
{
    for (; audit->done < done; audit->done++) {
        struct audit_entry *entry = &audit->entries[(audit->done + 1) % HISTORY];
        uint64_t checksum = 0;

        entry->shares.size = 0;
        if (tw_kept_checksum(tw, audit->done + 1, &checksum, put_share, &entry->shares) ||
            entry->shares.failed) {
            tw_fail(tw, "cannot check the match: %s",
                    entry->shares.failed ? "out of memory" : tw_error(tw));
            return;
        }
        entry->checksum = (uint32_t)checksum;
    }
}

/* The name is null if there is none like it. */
static struct share find_like(struct parser shares, const struct share *like)
{
    while (parser_has_more(&shares)) {
        const struct share share = get_share(&shares);

        if (share.is_state == like->is_state && strcmp(share.name, like->name) == 0)
            return share;
    }
    return (struct share){0};
}

static void add_name(char *names, const struct share *share)
{
    const size_t length = strlen(names);

    (void)snprintf(names + length, MESSAGE_SIZE - length, "%s%s%s", length ? ", " : "",
                   share->is_state ? "the state of plugin " : "", share->name);
}

void audit_compare(const struct audit_entry *entry, struct parser *shares, char names[MESSAGE_SIZE])
{
    const struct parser ours = {entry->shares.bytes, entry->shares.size, false};

    *names = '\0';
    for (struct parser in = ours; parser_has_more(&in);) {
        const struct share own = get_share(&in);
        const struct share other = find_like(*shares, &own);

        if (!other.name || other.value != own.value)
            add_name(names, &own);
    }
    while (parser_has_more(shares)) {
        const struct share other = get_share(shares);

        if (!find_like(ours, &other).name)
            add_name(names, &other);
    }
}
