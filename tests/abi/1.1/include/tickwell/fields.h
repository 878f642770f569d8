/* Field kinds, and how TW_TYPE infers them and walks its field list. */
#ifndef TICKWELL_FIELDS_H
#define TICKWELL_FIELDS_H

#include "core.h"

/* What one element of a field holds. An enum has the kind of its underlying integer. */
typedef enum tw_kind {
    TW_INT8 = 1,
    TW_UINT8 = 2,
    TW_INT16 = 3,
    TW_UINT16 = 4,
    TW_INT32 = 5,
    TW_UINT32 = 6,
    TW_INT64 = 7,
    TW_UINT64 = 8,
    TW_FLOAT = 9,
    TW_DOUBLE = 10,
    TW_BOOL = 11,
    TW_ENTITY = 12,
    TW_CHARS = 13 /* char[N]: text that ends at a zero byte or at N */
} tw_kind;

#define TW_LONG_KIND_ (sizeof(long) == 8 ? TW_INT64 : TW_INT32)
#define TW_ULONG_KIND_ (sizeof(long) == 8 ? TW_UINT64 : TW_UINT32)
/* clang-format off */
#define TW_EACH_KIND_(X)             \
    X(signed char, TW_INT8)          \
    X(unsigned char, TW_UINT8)       \
    X(short, TW_INT16)               \
    X(unsigned short, TW_UINT16)     \
    X(int, TW_INT32)                 \
    X(unsigned, TW_UINT32)           \
    X(long, TW_LONG_KIND_)           \
    X(unsigned long, TW_ULONG_KIND_) \
    X(long long, TW_INT64)           \
    X(unsigned long long, TW_UINT64) \
    X(float, TW_FLOAT)               \
    X(double, TW_DOUBLE)             \
    X(bool, TW_BOOL)                 \
    X(tw_entity, TW_ENTITY)
/* clang-format on */

/* A field of any other type, such as a pointer or a whole struct, does not compile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#ifdef __cplusplus
#include <type_traits>
template <class T, bool = std::is_enum<T>::value> struct tw_kind_of_;
template <class T>
struct tw_kind_of_<T, true> : tw_kind_of_<typename std::underlying_type<T>::type> {
};
template <class T, size_t N> struct tw_kind_of_<T[N], false> : tw_kind_of_<T> {
    static_assert(!std::is_array<T>::value, "a listed array has one dimension");
};
template <size_t N>
struct tw_kind_of_<char[N], false> : std::integral_constant<uint32_t, TW_CHARS> {
};
#define TW_KIND_CASE_(type, kind)                                                          \
    template <> struct tw_kind_of_<type, false> : std::integral_constant<uint32_t, kind> { \
    };
TW_EACH_KIND_(TW_KIND_CASE_)
TW_KIND_CASE_(char, TW_INT8)
#define TW_MEMBER_(T, field) static_cast<T *>(nullptr)->field
#define TW_KIND_OF_(T, field) tw_kind_of_<decltype(TW_MEMBER_(T, field))>::value
/* Every type macro asks for the alignment, and so passes this check. It sees unlisted members too.
 * A std::pair of numbers is safe to copy, though its assignment is not trivial. */
template <class T> struct tw_align_of_ : std::integral_constant<uint32_t, alignof(T)> {
    static_assert(
        std::is_trivially_copyable<T>::value || (std::is_trivially_copy_constructible<T>::value &&
                                                 std::is_trivially_destructible<T>::value),
        "Tickwell copies values as bytes and runs no constructor or destructor, so a type "
        "must be trivially copyable; hold a std::string or the like by a pointer");
};
#define TW_ALIGN_OF_(T) tw_align_of_<T>::value
#else
#define TW_KIND_CASE_(type, kind) type * : kind, type(*)[] : kind,
#define TW_MEMBER_(T, field) ((T *)0)->field
#define TW_KIND_OF_(T, field) \
    _Generic(&TW_MEMBER_(T, field), TW_EACH_KIND_(TW_KIND_CASE_) char * : TW_INT8, char(*)[] : TW_CHARS)
#define TW_ALIGN_OF_(T) _Alignof(T)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

/* The initialiser of one tw_field, for a descriptor that is written out by hand. */
#define TW_FIELD(T, field)                                                                 \
    {                                                                                      \
#field, TW_KIND_OF_(T, field), offsetof(T, field), sizeof(TW_MEMBER_(T, field)), 0 \
    }

/* An item of a field list is `field`, or `(field, Enum)` from TW_NAMED. TW_BY_FORM_ picks one of
 * two macros for it. */
#define TW_PROBE_(field, Enum) ~, NAMED_
#define TW_SECOND_(first, second, ...) second
#define TW_FORM_(...) TW_SECOND_(__VA_ARGS__)
#define TW_PASTE_(a, b) a##b
#define TW_JOIN_(a, b) TW_PASTE_(a, b)
#define TW_BY_FORM_(stem, item) TW_JOIN_(stem, TW_FORM_(TW_PROBE_ item, PLAIN_, ~))
#define TW_FIELD_IN_(field, Enum) field
#define TW_FIELD_OF_PLAIN_(T, item) TW_FIELD(T, item)
#define TW_FIELD_OF_NAMED_(T, item) TW_FIELD_OF_PLAIN_(T, TW_FIELD_IN_ item)
#define TW_FIELD_OF_(T, item) TW_BY_FORM_(TW_FIELD_OF_, item)(T, item)
/* clang-format off */
#define TW_ENUM_IN_(field, Enum) \
    {#field, tw_values_of_##Enum, sizeof tw_values_of_##Enum / sizeof *tw_values_of_##Enum}
#define TW_ENUM_OF_PLAIN_(item) {TW_NULL, TW_NULL, 0}
#define TW_ENUM_OF_NAMED_(item) TW_ENUM_IN_ item
#define TW_ENUM_OF_(T, item) TW_BY_FORM_(TW_ENUM_OF_, item)(item)
#define TW_ENUMERATOR_(Enum, constant) {TW_UNQUALIFIED_(#constant), TW_CAST(int64_t, constant)}
/* clang-format on */

#ifdef __cplusplus
/* What follows the last colon. */
constexpr const char *tw_unqualified_(const char *name, const char *at)
{
    return *at ? tw_unqualified_(*at == ':' ? at + 1 : name, at + 1) : name;
}
template <size_t N> constexpr const char *tw_unqualified_(const char (&name)[N])
{
    return tw_unqualified_(name, name);
}
#define TW_UNQUALIFIED_(name) tw_unqualified_(name)
#else
#define TW_UNQUALIFIED_(name) name
#endif

#define TW_EACH_1_(M, T, f) M(T, f)
#define TW_EACH_2_(M, T, f, ...) M(T, f), TW_EACH_1_(M, T, __VA_ARGS__)
#define TW_EACH_3_(M, T, f, ...) M(T, f), TW_EACH_2_(M, T, __VA_ARGS__)
#define TW_EACH_4_(M, T, f, ...) M(T, f), TW_EACH_3_(M, T, __VA_ARGS__)
#define TW_EACH_5_(M, T, f, ...) M(T, f), TW_EACH_4_(M, T, __VA_ARGS__)
#define TW_EACH_6_(M, T, f, ...) M(T, f), TW_EACH_5_(M, T, __VA_ARGS__)
#define TW_EACH_7_(M, T, f, ...) M(T, f), TW_EACH_6_(M, T, __VA_ARGS__)
#define TW_EACH_8_(M, T, f, ...) M(T, f), TW_EACH_7_(M, T, __VA_ARGS__)
#define TW_EACH_9_(M, T, f, ...) M(T, f), TW_EACH_8_(M, T, __VA_ARGS__)
#define TW_EACH_10_(M, T, f, ...) M(T, f), TW_EACH_9_(M, T, __VA_ARGS__)
#define TW_EACH_11_(M, T, f, ...) M(T, f), TW_EACH_10_(M, T, __VA_ARGS__)
#define TW_EACH_12_(M, T, f, ...) M(T, f), TW_EACH_11_(M, T, __VA_ARGS__)
#define TW_EACH_13_(M, T, f, ...) M(T, f), TW_EACH_12_(M, T, __VA_ARGS__)
#define TW_EACH_14_(M, T, f, ...) M(T, f), TW_EACH_13_(M, T, __VA_ARGS__)
#define TW_EACH_15_(M, T, f, ...) M(T, f), TW_EACH_14_(M, T, __VA_ARGS__)
#define TW_EACH_16_(M, T, f, ...) M(T, f), TW_EACH_15_(M, T, __VA_ARGS__)
#define TW_EACH_17_(M, T, f, ...) M(T, f), TW_EACH_16_(M, T, __VA_ARGS__)
#define TW_EACH_18_(M, T, f, ...) M(T, f), TW_EACH_17_(M, T, __VA_ARGS__)
#define TW_EACH_19_(M, T, f, ...) M(T, f), TW_EACH_18_(M, T, __VA_ARGS__)
#define TW_EACH_20_(M, T, f, ...) M(T, f), TW_EACH_19_(M, T, __VA_ARGS__)
#define TW_EACH_21_(M, T, f, ...) M(T, f), TW_EACH_20_(M, T, __VA_ARGS__)
#define TW_EACH_22_(M, T, f, ...) M(T, f), TW_EACH_21_(M, T, __VA_ARGS__)
#define TW_EACH_23_(M, T, f, ...) M(T, f), TW_EACH_22_(M, T, __VA_ARGS__)
#define TW_EACH_24_(M, T, f, ...) M(T, f), TW_EACH_23_(M, T, __VA_ARGS__)
#define TW_EACH_25_(M, T, f, ...) M(T, f), TW_EACH_24_(M, T, __VA_ARGS__)
#define TW_EACH_26_(M, T, f, ...) M(T, f), TW_EACH_25_(M, T, __VA_ARGS__)
#define TW_EACH_27_(M, T, f, ...) M(T, f), TW_EACH_26_(M, T, __VA_ARGS__)
#define TW_EACH_28_(M, T, f, ...) M(T, f), TW_EACH_27_(M, T, __VA_ARGS__)
#define TW_EACH_29_(M, T, f, ...) M(T, f), TW_EACH_28_(M, T, __VA_ARGS__)
#define TW_EACH_30_(M, T, f, ...) M(T, f), TW_EACH_29_(M, T, __VA_ARGS__)
#define TW_EACH_31_(M, T, f, ...) M(T, f), TW_EACH_30_(M, T, __VA_ARGS__)
#define TW_EACH_32_(M, T, f, ...) M(T, f), TW_EACH_31_(M, T, __VA_ARGS__)
#define TW_EACH_33_(M, T, f, ...) M(T, f), TW_EACH_32_(M, T, __VA_ARGS__)
#define TW_EACH_34_(M, T, f, ...) M(T, f), TW_EACH_33_(M, T, __VA_ARGS__)
#define TW_EACH_35_(M, T, f, ...) M(T, f), TW_EACH_34_(M, T, __VA_ARGS__)
#define TW_EACH_36_(M, T, f, ...) M(T, f), TW_EACH_35_(M, T, __VA_ARGS__)
#define TW_EACH_37_(M, T, f, ...) M(T, f), TW_EACH_36_(M, T, __VA_ARGS__)
#define TW_EACH_38_(M, T, f, ...) M(T, f), TW_EACH_37_(M, T, __VA_ARGS__)
#define TW_EACH_39_(M, T, f, ...) M(T, f), TW_EACH_38_(M, T, __VA_ARGS__)
#define TW_EACH_40_(M, T, f, ...) M(T, f), TW_EACH_39_(M, T, __VA_ARGS__)
#define TW_EACH_41_(M, T, f, ...) M(T, f), TW_EACH_40_(M, T, __VA_ARGS__)
#define TW_EACH_42_(M, T, f, ...) M(T, f), TW_EACH_41_(M, T, __VA_ARGS__)
#define TW_EACH_43_(M, T, f, ...) M(T, f), TW_EACH_42_(M, T, __VA_ARGS__)
#define TW_EACH_44_(M, T, f, ...) M(T, f), TW_EACH_43_(M, T, __VA_ARGS__)
#define TW_EACH_45_(M, T, f, ...) M(T, f), TW_EACH_44_(M, T, __VA_ARGS__)
#define TW_EACH_46_(M, T, f, ...) M(T, f), TW_EACH_45_(M, T, __VA_ARGS__)
#define TW_EACH_47_(M, T, f, ...) M(T, f), TW_EACH_46_(M, T, __VA_ARGS__)
#define TW_EACH_48_(M, T, f, ...) M(T, f), TW_EACH_47_(M, T, __VA_ARGS__)
#define TW_EACH_49_(M, T, f, ...) M(T, f), TW_EACH_48_(M, T, __VA_ARGS__)
#define TW_EACH_50_(M, T, f, ...) M(T, f), TW_EACH_49_(M, T, __VA_ARGS__)
#define TW_EACH_51_(M, T, f, ...) M(T, f), TW_EACH_50_(M, T, __VA_ARGS__)
#define TW_EACH_52_(M, T, f, ...) M(T, f), TW_EACH_51_(M, T, __VA_ARGS__)
#define TW_EACH_53_(M, T, f, ...) M(T, f), TW_EACH_52_(M, T, __VA_ARGS__)
#define TW_EACH_54_(M, T, f, ...) M(T, f), TW_EACH_53_(M, T, __VA_ARGS__)
#define TW_EACH_55_(M, T, f, ...) M(T, f), TW_EACH_54_(M, T, __VA_ARGS__)
#define TW_EACH_56_(M, T, f, ...) M(T, f), TW_EACH_55_(M, T, __VA_ARGS__)
#define TW_EACH_57_(M, T, f, ...) M(T, f), TW_EACH_56_(M, T, __VA_ARGS__)
#define TW_EACH_58_(M, T, f, ...) M(T, f), TW_EACH_57_(M, T, __VA_ARGS__)
#define TW_EACH_59_(M, T, f, ...) M(T, f), TW_EACH_58_(M, T, __VA_ARGS__)
#define TW_EACH_60_(M, T, f, ...) M(T, f), TW_EACH_59_(M, T, __VA_ARGS__)
#define TW_EACH_61_(M, T, f, ...) M(T, f), TW_EACH_60_(M, T, __VA_ARGS__)
#define TW_EACH_62_(M, T, f, ...) M(T, f), TW_EACH_61_(M, T, __VA_ARGS__)
#define TW_EACH_63_(M, T, f, ...) M(T, f), TW_EACH_62_(M, T, __VA_ARGS__)
#define TW_EACH_64_(M, T, f, ...) M(T, f), TW_EACH_63_(M, T, __VA_ARGS__)
#define TW_PICK_(f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, \
                 f19, f20, f21, f22, f23, f24, f25, f26, f27, f28, f29, f30, f31, f32, f33, f34,  \
                 f35, f36, f37, f38, f39, f40, f41, f42, f43, f44, f45, f46, f47, f48, f49, f50,  \
                 f51, f52, f53, f54, f55, f56, f57, f58, f59, f60, f61, f62, f63, f64, n, ...)    \
    TW_EACH_##n##_
#define TW_EACH_(M, T, ...)                                                                       \
    TW_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, \
             46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26,  \
             25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, \
             2, 1, 0)                                                                             \
    (M, T, __VA_ARGS__)

#endif
