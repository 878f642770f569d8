/* Versions, handles, the context, logging and failure.
 *
 * Rules for the whole SDK:
 * - A descriptor starts with its size, and zero means the default in every other field.
 *   Later releases add fields at its end; those named `reserved` must stay zero.
 * - A struct that has no `size` is final, unless its comment says that it may grow.
 * - Later releases may add values to any enum.
 * - Names that start with tw_ or TW_ are the SDK's. Those that end in `_`, and those that the type
 *   macros declare, are not for direct use.
 * - The host copies the descriptors, text and values that it is given.
 * - A call that breaks its contract is misuse: it is logged with plugin, system and call, returns
 *   TW_MISUSE, null or zeroed scratch, and fails the run once the current callback returns.
 * - A world and its contexts belong to one thread at a time, unless a comment says otherwise. */
#ifndef TICKWELL_CORE_H
#define TICKWELL_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The release that these headers are from. */
#define TW_VERSION_MAJOR 1
#define TW_VERSION_MINOR 1
/* The SDK version as one number. A host loads plugins built for its own or a lower one. */
#define TW_SDK_VERSION (TW_VERSION_MAJOR * 1000 + TW_VERSION_MINOR)

/* Attributes: a function of the library, a printf format, and what may go unused. */
#if defined(__has_attribute) && defined(__x86_64__)
#if __has_attribute(noplt)
#define TW_API __attribute__((visibility("default"), noplt))
#endif
#endif
#ifndef TW_API
#define TW_API __attribute__((visibility("default")))
#endif
#define TW_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define TW_UNUSED __attribute__((unused))

/* Spellings that serve both C and C++. */
#ifdef __cplusplus
#define TW_BEGIN_DECLS extern "C" {
#define TW_END_DECLS }
#define TW_CAST(type, value) static_cast<type>(value)
#define TW_NULL nullptr
/* A descriptor with its size set and all else zero: `auto system = tw_desc<tw_system_desc>();` */
template <class Descriptor> inline Descriptor tw_desc()
{
    Descriptor descriptor{};
    descriptor.size = sizeof descriptor;
    return descriptor;
}
#else
#define TW_BEGIN_DECLS
#define TW_END_DECLS
#define TW_CAST(type, value) ((type)(value))
#define TW_NULL NULL
/* Points to a descriptor that lasts for the block: `TW_DESC(tw_system_desc, .name = "move")` */
#define TW_DESC(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#endif

#define TW_TEXT_(token) #token
/* What a macro expands to, as a string literal. */
#define TW_TEXT(token) TW_TEXT_(token)
/* The `site` argument of a call: "file:line" in constant storage, or null. */
#ifdef NDEBUG
#define TW_HERE TW_NULL
#else
#define TW_HERE __FILE__ ":" TW_TEXT(__LINE__)
#endif

TW_BEGIN_DECLS

/* After any status but TW_OK, tw_error has the reason. */
typedef enum tw_status {
    TW_OK = 0,
    TW_FAILED = 1,    /* something went wrong during the run */
    TW_BAD_INPUT = 2, /* a file, setting, plugin or query was refused */
    TW_MISUSE = 3,    /* a call broke its contract */
    TW_NO_MEMORY = 4
} tw_status;

/* By default, TW_DEBUG lines do not reach the log. */
typedef enum tw_log_level { TW_DEBUG = -1, TW_INFO = 0, TW_WARNING = 1, TW_ERROR = 2 } tw_log_level;

/* Knows the world, the plugin and the running callback. A plugin's context is valid from init to
 * unload; the one given to a job of a parallel system is valid for that call alone. */
typedef struct tw_context tw_context;

/* An entity. All zeroes is null. A stale handle never comes back to life. */
typedef struct tw_entity {
    uint32_t index;
    uint32_t generation;
} tw_entity;

/* An observer, monitor, hook or event subscription. Zero is null; ids are never reused. */
typedef struct tw_subscription {
    uint64_t id;
} tw_subscription;

/* The null handle, as an expression. */
static inline tw_entity tw_null(void)
{
    const tw_entity none = {0, 0};
    return none;
}

/* Whether a handle is null; one that is not may still be dead. */
static inline bool tw_is_null(tw_entity entity)
{
    return entity.generation == 0;
}

/* Whether two handles are equal, in index and generation. */
static inline bool tw_same(tw_entity a, tw_entity b)
{
    return a.index == b.index && a.generation == b.generation;
}

/* The version of the loaded library, such as "1.1.0". */
TW_API const char *tw_version(void);

/* Sends one line to the world's log sink, under the plugin's name. Callable from any callback. */
TW_API void tw_log(tw_context *tw, tw_log_level level, const char *format, ...) TW_PRINTF(3, 4);

/* Fails the run with a message once the current callback returns; in init, fails the load.
 * Callable from any callback. Returns TW_FAILED, so that init can `return tw_fail(...)`. */
TW_API tw_status tw_fail(tw_context *tw, const char *format, ...) TW_PRINTF(2, 3);

/* Asks the world to stop, successfully, at the end of this tick. Callable from any callback. */
TW_API void tw_quit(tw_context *tw);

/* Why the run failed or, if it has not, why the last call was refused; "" if none was.
 * The host owns the text, which lasts until the next error. */
TW_API const char *tw_error(tw_context *tw);

/* Ends a subscription at once, even during a delivery. A null or disposed one is ignored. */
TW_API void tw_dispose(tw_context *tw, tw_subscription subscription);

/* Makes an empty group, which is itself a subscription: disposing it disposes its members. */
TW_API tw_subscription tw_group(tw_context *tw);

/* Moves `member` into `group` and returns it. Joining a disposed group disposes the member. */
TW_API tw_subscription tw_gather(tw_context *tw, tw_subscription group, tw_subscription member);

TW_END_DECLS

#endif
