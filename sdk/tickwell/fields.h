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

#define TW_EACH_1_(T, f) TW_FIELD(T, f)
#define TW_EACH_2_(T, f, ...) TW_FIELD(T, f), TW_EACH_1_(T, __VA_ARGS__)
#define TW_EACH_3_(T, f, ...) TW_FIELD(T, f), TW_EACH_2_(T, __VA_ARGS__)
#define TW_EACH_4_(T, f, ...) TW_FIELD(T, f), TW_EACH_3_(T, __VA_ARGS__)
#define TW_EACH_5_(T, f, ...) TW_FIELD(T, f), TW_EACH_4_(T, __VA_ARGS__)
#define TW_EACH_6_(T, f, ...) TW_FIELD(T, f), TW_EACH_5_(T, __VA_ARGS__)
#define TW_EACH_7_(T, f, ...) TW_FIELD(T, f), TW_EACH_6_(T, __VA_ARGS__)
#define TW_EACH_8_(T, f, ...) TW_FIELD(T, f), TW_EACH_7_(T, __VA_ARGS__)
#define TW_EACH_9_(T, f, ...) TW_FIELD(T, f), TW_EACH_8_(T, __VA_ARGS__)
#define TW_EACH_10_(T, f, ...) TW_FIELD(T, f), TW_EACH_9_(T, __VA_ARGS__)
#define TW_EACH_11_(T, f, ...) TW_FIELD(T, f), TW_EACH_10_(T, __VA_ARGS__)
#define TW_EACH_12_(T, f, ...) TW_FIELD(T, f), TW_EACH_11_(T, __VA_ARGS__)
#define TW_EACH_13_(T, f, ...) TW_FIELD(T, f), TW_EACH_12_(T, __VA_ARGS__)
#define TW_EACH_14_(T, f, ...) TW_FIELD(T, f), TW_EACH_13_(T, __VA_ARGS__)
#define TW_EACH_15_(T, f, ...) TW_FIELD(T, f), TW_EACH_14_(T, __VA_ARGS__)
#define TW_EACH_16_(T, f, ...) TW_FIELD(T, f), TW_EACH_15_(T, __VA_ARGS__)
#define TW_EACH_17_(T, f, ...) TW_FIELD(T, f), TW_EACH_16_(T, __VA_ARGS__)
#define TW_EACH_18_(T, f, ...) TW_FIELD(T, f), TW_EACH_17_(T, __VA_ARGS__)
#define TW_EACH_19_(T, f, ...) TW_FIELD(T, f), TW_EACH_18_(T, __VA_ARGS__)
#define TW_EACH_20_(T, f, ...) TW_FIELD(T, f), TW_EACH_19_(T, __VA_ARGS__)
#define TW_EACH_21_(T, f, ...) TW_FIELD(T, f), TW_EACH_20_(T, __VA_ARGS__)
#define TW_EACH_22_(T, f, ...) TW_FIELD(T, f), TW_EACH_21_(T, __VA_ARGS__)
#define TW_EACH_23_(T, f, ...) TW_FIELD(T, f), TW_EACH_22_(T, __VA_ARGS__)
#define TW_EACH_24_(T, f, ...) TW_FIELD(T, f), TW_EACH_23_(T, __VA_ARGS__)
#define TW_EACH_25_(T, f, ...) TW_FIELD(T, f), TW_EACH_24_(T, __VA_ARGS__)
#define TW_EACH_26_(T, f, ...) TW_FIELD(T, f), TW_EACH_25_(T, __VA_ARGS__)
#define TW_EACH_27_(T, f, ...) TW_FIELD(T, f), TW_EACH_26_(T, __VA_ARGS__)
#define TW_EACH_28_(T, f, ...) TW_FIELD(T, f), TW_EACH_27_(T, __VA_ARGS__)
#define TW_EACH_29_(T, f, ...) TW_FIELD(T, f), TW_EACH_28_(T, __VA_ARGS__)
#define TW_EACH_30_(T, f, ...) TW_FIELD(T, f), TW_EACH_29_(T, __VA_ARGS__)
#define TW_EACH_31_(T, f, ...) TW_FIELD(T, f), TW_EACH_30_(T, __VA_ARGS__)
#define TW_EACH_32_(T, f, ...) TW_FIELD(T, f), TW_EACH_31_(T, __VA_ARGS__)
#define TW_EACH_33_(T, f, ...) TW_FIELD(T, f), TW_EACH_32_(T, __VA_ARGS__)
#define TW_EACH_34_(T, f, ...) TW_FIELD(T, f), TW_EACH_33_(T, __VA_ARGS__)
#define TW_EACH_35_(T, f, ...) TW_FIELD(T, f), TW_EACH_34_(T, __VA_ARGS__)
#define TW_EACH_36_(T, f, ...) TW_FIELD(T, f), TW_EACH_35_(T, __VA_ARGS__)
#define TW_EACH_37_(T, f, ...) TW_FIELD(T, f), TW_EACH_36_(T, __VA_ARGS__)
#define TW_EACH_38_(T, f, ...) TW_FIELD(T, f), TW_EACH_37_(T, __VA_ARGS__)
#define TW_EACH_39_(T, f, ...) TW_FIELD(T, f), TW_EACH_38_(T, __VA_ARGS__)
#define TW_EACH_40_(T, f, ...) TW_FIELD(T, f), TW_EACH_39_(T, __VA_ARGS__)
#define TW_EACH_41_(T, f, ...) TW_FIELD(T, f), TW_EACH_40_(T, __VA_ARGS__)
#define TW_EACH_42_(T, f, ...) TW_FIELD(T, f), TW_EACH_41_(T, __VA_ARGS__)
#define TW_EACH_43_(T, f, ...) TW_FIELD(T, f), TW_EACH_42_(T, __VA_ARGS__)
#define TW_EACH_44_(T, f, ...) TW_FIELD(T, f), TW_EACH_43_(T, __VA_ARGS__)
#define TW_EACH_45_(T, f, ...) TW_FIELD(T, f), TW_EACH_44_(T, __VA_ARGS__)
#define TW_EACH_46_(T, f, ...) TW_FIELD(T, f), TW_EACH_45_(T, __VA_ARGS__)
#define TW_EACH_47_(T, f, ...) TW_FIELD(T, f), TW_EACH_46_(T, __VA_ARGS__)
#define TW_EACH_48_(T, f, ...) TW_FIELD(T, f), TW_EACH_47_(T, __VA_ARGS__)
#define TW_EACH_49_(T, f, ...) TW_FIELD(T, f), TW_EACH_48_(T, __VA_ARGS__)
#define TW_EACH_50_(T, f, ...) TW_FIELD(T, f), TW_EACH_49_(T, __VA_ARGS__)
#define TW_EACH_51_(T, f, ...) TW_FIELD(T, f), TW_EACH_50_(T, __VA_ARGS__)
#define TW_EACH_52_(T, f, ...) TW_FIELD(T, f), TW_EACH_51_(T, __VA_ARGS__)
#define TW_EACH_53_(T, f, ...) TW_FIELD(T, f), TW_EACH_52_(T, __VA_ARGS__)
#define TW_EACH_54_(T, f, ...) TW_FIELD(T, f), TW_EACH_53_(T, __VA_ARGS__)
#define TW_EACH_55_(T, f, ...) TW_FIELD(T, f), TW_EACH_54_(T, __VA_ARGS__)
#define TW_EACH_56_(T, f, ...) TW_FIELD(T, f), TW_EACH_55_(T, __VA_ARGS__)
#define TW_EACH_57_(T, f, ...) TW_FIELD(T, f), TW_EACH_56_(T, __VA_ARGS__)
#define TW_EACH_58_(T, f, ...) TW_FIELD(T, f), TW_EACH_57_(T, __VA_ARGS__)
#define TW_EACH_59_(T, f, ...) TW_FIELD(T, f), TW_EACH_58_(T, __VA_ARGS__)
#define TW_EACH_60_(T, f, ...) TW_FIELD(T, f), TW_EACH_59_(T, __VA_ARGS__)
#define TW_EACH_61_(T, f, ...) TW_FIELD(T, f), TW_EACH_60_(T, __VA_ARGS__)
#define TW_EACH_62_(T, f, ...) TW_FIELD(T, f), TW_EACH_61_(T, __VA_ARGS__)
#define TW_EACH_63_(T, f, ...) TW_FIELD(T, f), TW_EACH_62_(T, __VA_ARGS__)
#define TW_EACH_64_(T, f, ...) TW_FIELD(T, f), TW_EACH_63_(T, __VA_ARGS__)
#define TW_PICK_(f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, \
                 f19, f20, f21, f22, f23, f24, f25, f26, f27, f28, f29, f30, f31, f32, f33, f34,  \
                 f35, f36, f37, f38, f39, f40, f41, f42, f43, f44, f45, f46, f47, f48, f49, f50,  \
                 f51, f52, f53, f54, f55, f56, f57, f58, f59, f60, f61, f62, f63, f64, n, ...)    \
    TW_EACH_##n##_
#define TW_EACH_(T, ...)                                                                          \
    TW_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, \
             46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26,  \
             25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, \
             2, 1, 0)                                                                             \
    (T, __VA_ARGS__)

#endif
