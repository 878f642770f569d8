/* Nothing here is for direct use. It lets the macros that queue a change, post or read by handle
 * repeat, without a call, what the host has just checked. The host lends trays and readers, made of
 * plain arrays; when it has lent none, the macros call the functions that they stand for, with the
 * same result. The structs here are final, but they bind nothing of how a host stores a world. */
#ifndef TICKWELL_SHORTCUTS_H
#define TICKWELL_SHORTCUTS_H

#include "reflect.h"

#define TW_INLINE_ static inline __attribute__((always_inline))
#define TW_LIKELY_(condition) __builtin_expect((condition), 1)
/* clang unrolls such loops unasked, and warns wherever it is asked in vain. */
#ifdef __clang__
#define TW_UNROLL_
#else
#define TW_UNROLL_ _Pragma("GCC unroll 16")
#endif

TW_BEGIN_DECLS

/* A spawn's request is TW_SPAWN_ plus its number of parts. */
enum {
    TW_NO_REQUEST_ = 0,
    TW_DESTROY_ = 1,
    TW_ADD_ = 2,
    TW_ADD_VALUE_ = 3,
    TW_REMOVE_ = 4,
    TW_POST_ = 5,
    TW_POST_VALUE_ = 6,
    TW_POST_TO_ = 7,
    TW_POST_VALUE_TO_ = 8,
    TW_SPAWN_ = 256
};

enum { TW_TRAY_PARTS_ = 16 };

/* Where the values of one part of a spawn go. */
typedef struct tw_tray_part_ {
    const tw_type *type;
    char *values;
} tw_tray_part_;

/* Room for more requests like the last: of one kind, type, site and callback. The next is written
 * at `*count - first` in the arrays, if that is below `room`, and is then counted. */
typedef struct tw_tray_ {
    size_t request;
    const tw_type *type;
    const char *site;
    uint64_t callback;
    size_t *count;
    size_t first;
    size_t room;
    tw_entity *entities;
    char *values;
} tw_tray_;

/* A context starts with a pointer to these. */
typedef struct tw_shortcuts_ {
    const uint64_t *callback; /* changes whenever a callback starts or ends */
    const tw_tray_ *posts;
    tw_tray_ changes;
    tw_tray_part_ parts[TW_TRAY_PARTS_]; /* if `changes` takes spawns */
} tw_shortcuts_;

enum {
    TW_READER_BITS_ = 6,
    TW_READERS_ = 1 << TW_READER_BITS_,
    TW_ROW_BITS_ = 27,
    TW_SLOT_SHIFT_ = 29,
    TW_GENERATION_SHIFT_ = 46,
    TW_PAGE_BITS_ = 10
};

/* Two numbers that are loaded as one. Since 1.1. */
typedef struct tw_reader_bounds_ {
    uint32_t record_count;
    /* A shorter way for the slot that has most of the values: the bits of its records between the
     * generation and the row. If there is no such slot, bits that no record has. */
    uint32_t main_place;
} tw_reader_bounds_;

/* A view of one type's values, which holds until the next call to the host. Zeroed is none. A
 * record has, from the top, the entity's generation, a slot, two bits of the host's and a row. The
 * host answers for any index or slot that is out of range. Since 1.1. */
typedef struct tw_reader_ {
    const tw_type *to_get;   /* the descriptor for which tw_get may use it... */
    const tw_type *to_test;  /* ...and that for tw_has */
    const uint64_t *records; /* by entity index */
    tw_reader_bounds_ bounds;
    const char *main_values;
    const char *const *values; /* by slot: the first row's value, or null if they lack the type */
    size_t slot_count;
    /* Null, or for entities whose slot lacks the type: by index, in pages, one more than the row of
     * their value in `main_values`, or zero if they have none. */
    uint32_t *const *pages;
} tw_reader_;

/* The start of a context. Since 1.1. */
typedef struct tw_loans_ {
    const tw_shortcuts_ *shortcuts;
    tw_reader_ readers[TW_READERS_]; /* by tw_reader_index_ */
} tw_loans_;

/* tw_get_type or, without `for_value`, null unless tw_has_type holds; for when no reader serves.
 * Since 1.1. */
TW_API const void *tw_read_by_handle_(tw_context *tw, tw_entity entity, const tw_type *type,
                                      bool for_value);

/* Counts the spawn whose values have been written at `at` in the tray, and returns its handle. */
TW_API tw_entity tw_spawn_from_tray_(tw_context *tw, size_t at);

/* Whether the destroy that was last put in the tray is the first request for a live entity. It
 * changes nothing, so a caller that ignores the answer does not wait for the entity's memory. */
TW_API bool tw_tray_destroys_first_(const tw_context *tw) __attribute__((pure));

TW_END_DECLS

TW_INLINE_ const tw_shortcuts_ *tw_shortcuts_of_(const tw_context *tw)
{
    const tw_shortcuts_ *shortcuts;

    __builtin_memcpy(&shortcuts, tw, sizeof shortcuts);
    return shortcuts;
}

TW_INLINE_ size_t tw_reader_index_(const tw_type *type)
{
    uintptr_t address;

    __builtin_memcpy(&address, &type, sizeof address);
    return (address * 0x61C88647U & UINT32_MAX) >> (32 - TW_READER_BITS_);
}

TW_INLINE_ const tw_reader_ *tw_reader_for_(const tw_context *tw, const tw_type *type)
{
    const void *context = tw;
    const void *readers = TW_CAST(const char *, context) + offsetof(tw_loans_, readers);

    return TW_CAST(const tw_reader_ *, readers) + tw_reader_index_(type);
}

/* Copies two 32-bit numbers with one load. A loop of reads waits for memory, and the fewer loads
 * each makes, the more of those waits the processor overlaps. */
TW_INLINE_ void tw_load_pair_(void *to, const void *from)
{
    uint64_t bits;

    __builtin_memcpy(&bits, from, sizeof bits);
    __asm__("" : "+r"(bits));
    __builtin_memcpy(to, &bits, sizeof bits);
}

/* A record's slot, or more than any slot if the record is of another generation. */
TW_INLINE_ uint64_t tw_slot_of_(uint64_t record, uint64_t generation)
{
    return record >> TW_SLOT_SHIFT_ ^ generation << (TW_GENERATION_SHIFT_ - TW_SLOT_SHIFT_);
}

TW_INLINE_ uint32_t tw_paged_place_(const tw_reader_ *reader, uint32_t index)
{
    return reader->pages ? reader->pages[index >> TW_PAGE_BITS_][index % (1U << TW_PAGE_BITS_)] : 0;
}

/* Tells the compiler that it is not null, which spares the caller's own test. */
TW_INLINE_ const void *tw_row_of_(const char *values, uint64_t row, const tw_type *type)
{
    const char *value = values + row * type->bytes;

    if (!value)
        __builtin_unreachable();
    return value;
}

TW_INLINE_ const void *tw_get_inline_(tw_context *tw, tw_entity handle, const tw_type *type)
{
    const tw_reader_ *reader = tw_reader_for_(tw, type);
    const uint64_t last_row = (UINT64_C(1) << TW_ROW_BITS_) - 1;
    tw_reader_bounds_ bounds;
    tw_entity entity;

    tw_load_pair_(&entity, &handle);
    tw_load_pair_(&bounds, &reader->bounds);

    const uint64_t generation = entity.generation;
    if (TW_LIKELY_(reader->to_get == type) && TW_LIKELY_(entity.index < bounds.record_count) &&
        TW_LIKELY_(generation <= UINT64_MAX >> TW_GENERATION_SHIFT_)) {
        const uint64_t record = reader->records[entity.index];
        const uint64_t usual = bounds.main_place;
        const uint64_t row = record ^ (generation << TW_GENERATION_SHIFT_ | usual << TW_ROW_BITS_);

        if (TW_LIKELY_(row <= last_row))
            return tw_row_of_(reader->main_values, row, type);

        const uint64_t slot = tw_slot_of_(record, generation);
        if (TW_LIKELY_(slot < reader->slot_count)) {
            if (reader->values[slot])
                return tw_row_of_(reader->values[slot], record & last_row, type);

            const uint32_t place = tw_paged_place_(reader, entity.index);
            return place ? tw_row_of_(reader->main_values, place - 1, type) : TW_NULL;
        }
    }
    return tw_read_by_handle_(tw, entity, type, true);
}

TW_INLINE_ bool tw_has_inline_(tw_context *tw, tw_entity entity, const tw_type *type)
{
    const tw_reader_ *reader = tw_reader_for_(tw, type);

    if (TW_LIKELY_(reader->to_test == type) &&
        TW_LIKELY_(entity.index < reader->bounds.record_count)) {
        const uint64_t slot = tw_slot_of_(reader->records[entity.index], entity.generation);

        if (TW_LIKELY_(slot < reader->slot_count))
            return reader->values[slot] || tw_paged_place_(reader, entity.index);
    }
    return tw_read_by_handle_(tw, entity, type, false) != TW_NULL;
}

/* Whether the tray is open for such a request, and has room. */
TW_INLINE_ bool tw_tray_takes_(const tw_context *tw, const tw_tray_ *tray, size_t request,
                               const char *site)
{
    return TW_LIKELY_(tray->request == request) && TW_LIKELY_(tray->site == site) &&
           TW_LIKELY_(tray->callback == *tw_shortcuts_of_(tw)->callback) &&
           TW_LIKELY_(*tray->count - tray->first < tray->room);
}

/* Room for a small value. The macros give the library a copy of one, so that the caller's own does
 * not escape, and the compiler can move it from registers to the tray. */
enum { TW_SMALL_WORDS_ = 8 };
typedef struct tw_small_ {
    uint32_t words[TW_SMALL_WORDS_];
} tw_small_;

TW_INLINE_ bool tw_is_small_(size_t bytes)
{
    return __builtin_constant_p(bytes) && bytes && bytes <= sizeof(tw_small_) &&
           bytes % sizeof(uint32_t) == 0;
}

/* gcc takes the copying of padding for a use of it. */
#ifndef __clang__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/* A small value goes word by word: the caller has often just stored it field by field, and a wider
 * load would have to wait for those stores to finish. */
TW_INLINE_ void tw_copy_value_(void *to, const void *value, size_t bytes)
{
    if (!tw_is_small_(bytes)) {
        __builtin_memcpy(to, value, bytes);
        return;
    }
    TW_UNROLL_
    for (size_t at = 0; at < bytes; at += sizeof(uint32_t))
        __builtin_memcpy(TW_CAST(char *, to) + at, TW_CAST(const char *, value) + at,
                         sizeof(uint32_t));
}

#ifndef __clang__
#pragma GCC diagnostic pop
#endif

/* What to pass to the library for a value or null. */
TW_INLINE_ const void *tw_pass_value_(tw_small_ *room, const tw_type *type, const void *value)
{
    if (!value || !type || !tw_is_small_(type->bytes))
        return value;
    tw_copy_value_(room, value, type->bytes);
    return room;
}

/* Appends a request, with its entity and its value unless they are null. False if it cannot. */
TW_INLINE_ bool tw_tray_put_(const tw_context *tw, const tw_tray_ *tray, size_t request,
                             const tw_entity *entity, const tw_type *type, const void *value,
                             const char *site)
{
    if (!TW_LIKELY_(tray->type == type) || !tw_tray_takes_(tw, tray, request, site))
        return false;

    size_t *count = tray->count;
    const size_t before = *count;
    const size_t at = before - tray->first;
    tw_entity *entities = tray->entities;

    if (value)
        tw_copy_value_(tray->values + at * type->bytes, value, type->bytes);
    if (entity)
        entities[at] = *entity;
    *count = before + 1;
    return true;
}

#endif
