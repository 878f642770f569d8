/* Messages between entities. They wait in a buffer of the global entity, so that on one rank they
 * are in snapshots like all else. */
#pragma once
#include "state.h"

enum { LETTER_BYTES = 32 };

enum letter_flags {
    IS_ROUTED = 1,
    IS_ON_ALL = 2,   /* like its target: every rank has sent its own, or has been given one */
    MAY_BE_COPY = 4, /* its sender was on every rank, or newborn */
    ORIGIN_SHIFT = 8 /* the bits from there on are the rank that sent it */
};

/* A message takes as many of these in a row as its payload needs, and at least one. */
typedef struct tw_letter {
    uint64_t sender;
    tw_entity target;
    uint32_t event; /* a hash of its name and layout */
    uint32_t size;  /* of the payload */
    uint32_t epoch; /* which orders what one sender has sent from several ranks */
    uint32_t flags; /* letter_flags */
    uint8_t bytes[LETTER_BYTES];
} tw_letter;

TW_TYPE(tw_letter, sender, target, event, size, epoch, flags, bytes);

typedef LIST(tw_letter) letter_list;

static inline size_t letter_length(const tw_letter *letter)
{
    return letter->size ? ((size_t)letter->size + LETTER_BYTES - 1) / LETTER_BYTES : 1;
}

void mail_send(tw_context *tw, const struct shard *shard, tw_stable_id from, tw_entity to,
               const tw_type *event, const void *payload);

/* The handler of the posts that mail_send makes. */
void mail_collect(tw_context *tw, const tw_events *events);

/* Takes all that waits out of the world, and puts some back. */
letter_list mail_take(struct shard *shard);
void mail_put(struct shard *shard, const tw_letter *letters, size_t count);

/* Replaces the target of a message, and each handle in its payload, with what `change` makes of
 * those eight bytes. If no plugin has such an event, it makes the target null and is false. */
typedef void handle_fn(struct shard *shard, void *handle, void *data);
bool mail_each_handle(struct shard *shard, tw_letter *letter, handle_fn *change, void *data);

/* Once all are routed. A sender of which several ranks have a copy, as of a newborn, has sent from
 * each of them. This keeps what one has sent. */
void mail_drop_copies(struct shard *shard);

/* A hash of routed messages that depends on no handle, and adds up over the ranks. */
uint64_t mail_checksum(struct shard *shard, letter_list *letters);

/* Emits those from mail_take, in the order of their senders. */
void mail_deliver(struct shard *shard, const letter_list *letters);
