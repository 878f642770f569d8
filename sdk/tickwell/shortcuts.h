/* Nothing here is for direct use. It lets the macros that queue one change or post repeat, without
 * a call, what the host has just checked. The host lends a tray of plain arrays; when it has lent
 * none, the macros call the functions that they stand for, with the same result. The structs here
 * are final, but they bind nothing of how a host stores a world. */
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
