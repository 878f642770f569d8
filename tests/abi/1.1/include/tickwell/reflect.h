/* Reflection: what the host knows of a C type. */
#ifndef TICKWELL_REFLECT_H
#define TICKWELL_REFLECT_H

#include "core.h"
#include "fields.h"

TW_BEGIN_DECLS

/* A listed field. It is an array if `bytes` is more than tw_kind_size(kind). */
typedef struct tw_field {
    const char *name; /* "x", or "pos.x" for a nested member */
    uint32_t kind;    /* a tw_kind */
    uint32_t offset;
    uint32_t bytes;
    uint32_t reserved; /* zero */
} tw_field;

/* A name for one value of an enum. Since 1.1. */
typedef struct tw_enumerator {
    const char *name;
    int64_t value;
} tw_enumerator;

/* The names of the values of an integer field, or of an array's elements. Since 1.1. */
typedef struct tw_enum {
    const char *field;
    const tw_enumerator *values;
    size_t count; /* an entry with none is passed over */
} tw_enum;

/* A type, known to a world by name and layout. Its address is only a cache key, so a descriptor
 * that is passed to anything but a registration must stay unchanged while its plugin is loaded. */
typedef struct tw_type {
    uint32_t size;  /* of this descriptor */
    uint32_t bytes; /* of a value; zero for a tag */
    uint32_t alignment;
    uint32_t field_count;
    const char *name;
    const tw_field *fields;
    const void *defaults; /* the value of omitted data; null for all zeroes */
    /* Since 1.1, and no part of the layout. Older descriptors end here: read with tw_find_enum. */
    const tw_enum *enums;
    size_t enum_count;
} tw_type;

/* The bytes in one element of a kind; zero for an unknown kind. */
TW_API size_t tw_kind_size(tw_kind kind);

/* The listed field of that name, or null. */
TW_API const tw_field *tw_find_field(const tw_type *type, const char *name);

/* The names of that field's values, or null if they have none. Since 1.1. */
TW_API const tw_enum *tw_find_enum(const tw_type *type, const char *field);

TW_END_DECLS

/* The descriptor that one of the macros below has declared for T. */
#define TW_TYPE_OF(T) (&tw_type_of_##T)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* The general form: `Name` for the C or C++ type `Type`, with a pointer to its default value. */
#define TW_TYPE_FULL(Name, Type, defaults, ...)               \
    typedef Type tw_c_##Name;                                 \
    static const tw_field tw_fields_of_##Name[] TW_UNUSED = { \
        TW_EACH_(TW_FIELD_OF_, tw_c_##Name, __VA_ARGS__)};    \
    static const tw_enum tw_enums_of_##Name[] TW_UNUSED = {   \
        TW_EACH_(TW_ENUM_OF_, tw_c_##Name, __VA_ARGS__)};     \
    static const tw_type tw_type_of_##Name TW_UNUSED = {      \
        sizeof(tw_type),                                      \
        sizeof(tw_c_##Name),                                  \
        TW_ALIGN_OF_(tw_c_##Name),                            \
        sizeof tw_fields_of_##Name / sizeof(tw_field),        \
        #Name,                                                \
        tw_fields_of_##Name,                                  \
        defaults,                                             \
        tw_enums_of_##Name,                                   \
        sizeof tw_enums_of_##Name / sizeof(tw_enum)}

/* Lists up to 64 constants of an enum, at file scope: `TW_ENUM(Mood, CALM, ANGRY);` In C++ a name
 * loses its scope, so `Mood::calm` is "calm". Since 1.1. */
#define TW_ENUM(Enum, ...)                                         \
    static const tw_enumerator tw_values_of_##Enum[] TW_UNUSED = { \
        TW_EACH_(TW_ENUMERATOR_, Enum, __VA_ARGS__)}

/* In a list of fields, one whose values go by those names in scenes, dumps, the inspector and
 * migration: `TW_TYPE(Fish, energy, TW_NAMED(mood, Mood));` Since 1.1. */
#define TW_NAMED(field, Enum) (field, Enum)

/* Lists up to 64 fields of a plain struct, at file scope: `TW_TYPE(Body, pos.x, pos.y, mass);` */
#define TW_TYPE(T, ...) TW_TYPE_FULL(T, T, TW_NULL, __VA_ARGS__)

/* The same, with a constant that holds the defaults: `TW_TYPE_DEFAULTS(Mass, one_kilo, kg);` */
#define TW_TYPE_DEFAULTS(T, constant, ...) \
    TW_TYPE_FULL(T, T, 1 ? &(constant) : TW_CAST(const T *, TW_NULL), __VA_ARGS__)

/* The same under another name, as for a namespaced type: `TW_TYPE_AS(Mass, game::Mass, kg);` */
#define TW_TYPE_AS(Name, Type, ...) TW_TYPE_FULL(Name, Type, TW_NULL, __VA_ARGS__)

/* A struct with no listed field, such as plugin state that is not part of the world. */
#define TW_OPAQUE_TYPE(T)                             \
    typedef T tw_c_##T;                               \
    static const tw_type tw_type_of_##T TW_UNUSED = { \
        sizeof(tw_type), sizeof(T), TW_ALIGN_OF_(T), 0, #T, TW_NULL, TW_NULL, TW_NULL, 0}

/* A component or an event without data: `TW_TAG(Frozen);` */
#define TW_TAG(Name)                                     \
    typedef struct tw_tag_##Name tw_c_##Name;            \
    static const tw_type tw_type_of_##Name TW_UNUSED = { \
        sizeof(tw_type), 0, 1, 0, #Name, TW_NULL, TW_NULL, TW_NULL, 0}

/* Passes a pointer through, and makes the compiler check that it points to T or is null. */
#define TW_CHECKED_(T, ...) (1 ? (__VA_ARGS__) : TW_CAST(const tw_c_##T *, TW_NULL))
#define TW_CHECKED_MUT_(T, ...) (1 ? (__VA_ARGS__) : TW_CAST(tw_c_##T *, TW_NULL))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The built-in tag of a tombstone. */
TW_TAG(Destroyed);

/* The built-in tag of a local entity, such as a particle or a camera, which is no part of the
 * simulation: checksums, snapshots, recordings and rewinds leave it out. Only a spawn can give it.
 * `update`, `late` and `render` systems see such entities, and may spawn and change them even when
 * strict; so do observers whose scope has the tag, which may change nothing else. `fixed` systems,
 * event handlers and other observers may spawn one, and see it until the next submission. Since
 * 1.1. */
TW_TAG(tw_local);

#endif
