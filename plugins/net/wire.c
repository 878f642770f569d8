#include "wire.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { MORE = 0x80, DIGIT_BITS = 7 };

void packet_begin(struct packet *packet, enum packet_kind kind)
{
    packet->size = 0;
    packet->failed = false;
    put_number(packet, kind);
}

void packet_free(struct packet *packet)
{
    free(packet->bytes);
    *packet = (struct packet){0};
}

void put_bytes(struct packet *packet, const void *bytes, size_t size)
{
    if (!packet->failed && size > packet->capacity - packet->size) {
        const size_t capacity = packet->size * 2 + size;
        uint8_t *larger = realloc(packet->bytes, capacity);

        packet->failed = !larger;
        if (larger) {
            packet->bytes = larger;
            packet->capacity = capacity;
        }
    }
    if (!packet->failed && size) {
        memcpy(packet->bytes + packet->size, bytes, size);
        packet->size += size;
    }
}

void put_number(struct packet *packet, uint64_t number)
{
    for (; number >= MORE; number >>= DIGIT_BITS)
        put_bytes(packet, &(uint8_t){(uint8_t)(number | MORE)}, 1);
    put_bytes(packet, &(uint8_t){(uint8_t)number}, 1);
}

void put_word(struct packet *packet, uint32_t word)
{
    put_bytes(packet, &(uint32_t){htole32(word)}, sizeof word);
}

void put_text(struct packet *packet, const char *text)
{
    put_bytes(packet, text, strlen(text) + 1);
}

const uint8_t *get_bytes(struct parser *in, size_t size)
{
    in->failed |= size > in->left;
    if (in->failed || !size)
        return NULL;
    in->at += size;
    in->left -= size;
    return in->at - size;
}

uint64_t get_number(struct parser *in, uint64_t least, uint64_t most)
{
    uint64_t number = 0;
    bool has_more = true;

    for (unsigned shift = 0; has_more && shift < 64; shift += DIGIT_BITS) {
        const uint8_t *byte = get_bytes(in, 1);

        if (!byte)
            return 0;
        number |= (uint64_t)(*byte % MORE) << shift;
        has_more = *byte >= MORE;
    }
    in->failed = has_more || number < least || number > most;
    return in->failed ? 0 : number;
}

uint32_t get_word(struct parser *in)
{
    uint32_t word = 0;
    const uint8_t *bytes = get_bytes(in, sizeof word);

    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

const char *get_text(struct parser *in)
{
    const size_t length = in->left ? strnlen((const char *)in->at, in->left) : 0;
    const uint8_t *text = get_bytes(in, length + 1);

    return text ? (const char *)text : "";
}
