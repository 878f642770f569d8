/* The bytes of packets. A number has seven bits a byte, lowest first; a text ends with a zero byte.
 * After a failure every call does nothing, so it is enough to ask at the end. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROTOCOL_VERSION = 1 };

/* The first byte. docs/net-protocol.md has the rest. */
enum packet_kind {
    PACKET_HELLO = 1,
    PACKET_FAREWELL,
    PACKET_WELCOME,
    PACKET_INPUTS,
    PACKET_CHECKSUMS,
    PACKET_MISMATCH,
    PACKET_DESYNC
};

/* Zeroed is empty. */
struct packet {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed; /* for want of memory */
};

/* Empties it, and keeps its memory. */
void packet_begin(struct packet *packet, enum packet_kind kind);
void packet_free(struct packet *packet);
void put_bytes(struct packet *packet, const void *bytes, size_t size);
void put_number(struct packet *packet, uint64_t number);
void put_word(struct packet *packet, uint32_t word);
void put_text(struct packet *packet, const char *text);

/* It allocates nothing, and what it gives points into the packet. */
struct parser {
    const uint8_t *at;
    size_t left;
    bool failed;
};

/* After a failure these give null, zero and "". */
const uint8_t *get_bytes(struct parser *in, size_t size);
uint64_t get_number(struct parser *in, uint64_t least, uint64_t most);
uint32_t get_word(struct parser *in);
const char *get_text(struct parser *in);

static inline bool parser_has_more(const struct parser *in)
{
    return !in->failed && in->left;
}

/* Whether all was sound, and nothing is left over. */
static inline bool parser_is_done(const struct parser *in)
{
    return !in->failed && !in->left;
}
