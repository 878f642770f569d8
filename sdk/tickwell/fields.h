/* How TW_TYPE infers field kinds and walks its field list. Nothing here is called directly. */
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

#define TW_LONG_KIND (sizeof(long) == 8 ? TW_INT64 : TW_INT32)
#define TW_ULONG_KIND (sizeof(long) == 8 ? TW_UINT64 : TW_UINT32)
#define TW_EACH_KIND(X)                                                                         \
    X(signed char, TW_INT8)                                                                     \
    X(unsigned char, TW_UINT8) X(short, TW_INT16) X(unsigned short, TW_UINT16) X(int, TW_INT32) \
        X(unsigned, TW_UINT32) X(long, TW_LONG_KIND) X(unsigned long, TW_ULONG_KIND)            \
            X(long long, TW_INT64) X(unsigned long long, TW_UINT64) X(float, TW_FLOAT)          \
                X(double, TW_DOUBLE) X(bool, TW_BOOL) X(tw_entity, TW_ENTITY)

/* A field of any other type, such as a pointer or a whole struct, does not compile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#ifdef __cplusplus
#include <type_traits>
template <class T, bool = std::is_enum<T>::value> struct tw_kind_of;
template <class T> struct tw_kind_of<T, true> : tw_kind_of<typename std::underlying_type<T>::type> {
};
template <class T, size_t N> struct tw_kind_of<T[N], false> : tw_kind_of<T> {
    static_assert(!std::is_array<T>::value, "a listed array has one dimension");
};
template <size_t N> struct tw_kind_of<char[N], false> : std::integral_constant<uint32_t, TW_CHARS> {
};
#define TW_KIND_CASE(type, kind)                                                          \
    template <> struct tw_kind_of<type, false> : std::integral_constant<uint32_t, kind> { \
    };
TW_EACH_KIND(TW_KIND_CASE)
TW_KIND_CASE(char, TW_INT8)
#define TW_MEMBER(T, field) static_cast<T *>(nullptr)->field
#define TW_KIND_OF(T, field) tw_kind_of<decltype(TW_MEMBER(T, field))>::value
#define TW_ALIGN_OF(T) alignof(T)
#else
#define TW_KIND_CASE(type, kind) type * : kind, type(*)[] : kind,
#define TW_MEMBER(T, field) ((T *)0)->field
#define TW_KIND_OF(T, field) \
    _Generic(&TW_MEMBER(T, field), TW_EACH_KIND(TW_KIND_CASE) char * : TW_INT8, char(*)[] : TW_CHARS)
#define TW_ALIGN_OF(T) _Alignof(T)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define TW_FIELD(T, field)                                                               \
    {                                                                                    \
#field, TW_KIND_OF(T, field), offsetof(T, field), sizeof(TW_MEMBER(T, field)), 0 \
    }

#define TW_EACH_1(T, f) TW_FIELD(T, f)
#define TW_EACH_2(T, f, ...) TW_FIELD(T, f), TW_EACH_1(T, __VA_ARGS__)
#define TW_EACH_3(T, f, ...) TW_FIELD(T, f), TW_EACH_2(T, __VA_ARGS__)
#define TW_EACH_4(T, f, ...) TW_FIELD(T, f), TW_EACH_3(T, __VA_ARGS__)
#define TW_EACH_5(T, f, ...) TW_FIELD(T, f), TW_EACH_4(T, __VA_ARGS__)
#define TW_EACH_6(T, f, ...) TW_FIELD(T, f), TW_EACH_5(T, __VA_ARGS__)
#define TW_EACH_7(T, f, ...) TW_FIELD(T, f), TW_EACH_6(T, __VA_ARGS__)
#define TW_EACH_8(T, f, ...) TW_FIELD(T, f), TW_EACH_7(T, __VA_ARGS__)
#define TW_EACH_9(T, f, ...) TW_FIELD(T, f), TW_EACH_8(T, __VA_ARGS__)
#define TW_EACH_10(T, f, ...) TW_FIELD(T, f), TW_EACH_9(T, __VA_ARGS__)
#define TW_EACH_11(T, f, ...) TW_FIELD(T, f), TW_EACH_10(T, __VA_ARGS__)
#define TW_EACH_12(T, f, ...) TW_FIELD(T, f), TW_EACH_11(T, __VA_ARGS__)
#define TW_EACH_13(T, f, ...) TW_FIELD(T, f), TW_EACH_12(T, __VA_ARGS__)
#define TW_EACH_14(T, f, ...) TW_FIELD(T, f), TW_EACH_13(T, __VA_ARGS__)
#define TW_EACH_15(T, f, ...) TW_FIELD(T, f), TW_EACH_14(T, __VA_ARGS__)
#define TW_EACH_16(T, f, ...) TW_FIELD(T, f), TW_EACH_15(T, __VA_ARGS__)
#define TW_EACH_17(T, f, ...) TW_FIELD(T, f), TW_EACH_16(T, __VA_ARGS__)
#define TW_EACH_18(T, f, ...) TW_FIELD(T, f), TW_EACH_17(T, __VA_ARGS__)
#define TW_EACH_19(T, f, ...) TW_FIELD(T, f), TW_EACH_18(T, __VA_ARGS__)
#define TW_EACH_20(T, f, ...) TW_FIELD(T, f), TW_EACH_19(T, __VA_ARGS__)
#define TW_EACH_21(T, f, ...) TW_FIELD(T, f), TW_EACH_20(T, __VA_ARGS__)
#define TW_EACH_22(T, f, ...) TW_FIELD(T, f), TW_EACH_21(T, __VA_ARGS__)
#define TW_EACH_23(T, f, ...) TW_FIELD(T, f), TW_EACH_22(T, __VA_ARGS__)
#define TW_EACH_24(T, f, ...) TW_FIELD(T, f), TW_EACH_23(T, __VA_ARGS__)
#define TW_EACH_25(T, f, ...) TW_FIELD(T, f), TW_EACH_24(T, __VA_ARGS__)
#define TW_EACH_26(T, f, ...) TW_FIELD(T, f), TW_EACH_25(T, __VA_ARGS__)
#define TW_EACH_27(T, f, ...) TW_FIELD(T, f), TW_EACH_26(T, __VA_ARGS__)
#define TW_EACH_28(T, f, ...) TW_FIELD(T, f), TW_EACH_27(T, __VA_ARGS__)
#define TW_EACH_29(T, f, ...) TW_FIELD(T, f), TW_EACH_28(T, __VA_ARGS__)
#define TW_EACH_30(T, f, ...) TW_FIELD(T, f), TW_EACH_29(T, __VA_ARGS__)
#define TW_EACH_31(T, f, ...) TW_FIELD(T, f), TW_EACH_30(T, __VA_ARGS__)
#define TW_EACH_32(T, f, ...) TW_FIELD(T, f), TW_EACH_31(T, __VA_ARGS__)
#define TW_EACH_33(T, f, ...) TW_FIELD(T, f), TW_EACH_32(T, __VA_ARGS__)
#define TW_EACH_34(T, f, ...) TW_FIELD(T, f), TW_EACH_33(T, __VA_ARGS__)
#define TW_EACH_35(T, f, ...) TW_FIELD(T, f), TW_EACH_34(T, __VA_ARGS__)
#define TW_EACH_36(T, f, ...) TW_FIELD(T, f), TW_EACH_35(T, __VA_ARGS__)
#define TW_EACH_37(T, f, ...) TW_FIELD(T, f), TW_EACH_36(T, __VA_ARGS__)
#define TW_EACH_38(T, f, ...) TW_FIELD(T, f), TW_EACH_37(T, __VA_ARGS__)
#define TW_EACH_39(T, f, ...) TW_FIELD(T, f), TW_EACH_38(T, __VA_ARGS__)
#define TW_EACH_40(T, f, ...) TW_FIELD(T, f), TW_EACH_39(T, __VA_ARGS__)
#define TW_EACH_41(T, f, ...) TW_FIELD(T, f), TW_EACH_40(T, __VA_ARGS__)
#define TW_EACH_42(T, f, ...) TW_FIELD(T, f), TW_EACH_41(T, __VA_ARGS__)
#define TW_EACH_43(T, f, ...) TW_FIELD(T, f), TW_EACH_42(T, __VA_ARGS__)
#define TW_EACH_44(T, f, ...) TW_FIELD(T, f), TW_EACH_43(T, __VA_ARGS__)
#define TW_EACH_45(T, f, ...) TW_FIELD(T, f), TW_EACH_44(T, __VA_ARGS__)
#define TW_EACH_46(T, f, ...) TW_FIELD(T, f), TW_EACH_45(T, __VA_ARGS__)
#define TW_EACH_47(T, f, ...) TW_FIELD(T, f), TW_EACH_46(T, __VA_ARGS__)
#define TW_EACH_48(T, f, ...) TW_FIELD(T, f), TW_EACH_47(T, __VA_ARGS__)
#define TW_EACH_49(T, f, ...) TW_FIELD(T, f), TW_EACH_48(T, __VA_ARGS__)
#define TW_EACH_50(T, f, ...) TW_FIELD(T, f), TW_EACH_49(T, __VA_ARGS__)
#define TW_EACH_51(T, f, ...) TW_FIELD(T, f), TW_EACH_50(T, __VA_ARGS__)
#define TW_EACH_52(T, f, ...) TW_FIELD(T, f), TW_EACH_51(T, __VA_ARGS__)
#define TW_EACH_53(T, f, ...) TW_FIELD(T, f), TW_EACH_52(T, __VA_ARGS__)
#define TW_EACH_54(T, f, ...) TW_FIELD(T, f), TW_EACH_53(T, __VA_ARGS__)
#define TW_EACH_55(T, f, ...) TW_FIELD(T, f), TW_EACH_54(T, __VA_ARGS__)
#define TW_EACH_56(T, f, ...) TW_FIELD(T, f), TW_EACH_55(T, __VA_ARGS__)
#define TW_EACH_57(T, f, ...) TW_FIELD(T, f), TW_EACH_56(T, __VA_ARGS__)
#define TW_EACH_58(T, f, ...) TW_FIELD(T, f), TW_EACH_57(T, __VA_ARGS__)
#define TW_EACH_59(T, f, ...) TW_FIELD(T, f), TW_EACH_58(T, __VA_ARGS__)
#define TW_EACH_60(T, f, ...) TW_FIELD(T, f), TW_EACH_59(T, __VA_ARGS__)
#define TW_EACH_61(T, f, ...) TW_FIELD(T, f), TW_EACH_60(T, __VA_ARGS__)
#define TW_EACH_62(T, f, ...) TW_FIELD(T, f), TW_EACH_61(T, __VA_ARGS__)
#define TW_EACH_63(T, f, ...) TW_FIELD(T, f), TW_EACH_62(T, __VA_ARGS__)
#define TW_EACH_64(T, f, ...) TW_FIELD(T, f), TW_EACH_63(T, __VA_ARGS__)
#define TW_PICK(f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, \
                f19, f20, f21, f22, f23, f24, f25, f26, f27, f28, f29, f30, f31, f32, f33, f34,  \
                f35, f36, f37, f38, f39, f40, f41, f42, f43, f44, f45, f46, f47, f48, f49, f50,  \
                f51, f52, f53, f54, f55, f56, f57, f58, f59, f60, f61, f62, f63, f64, n, ...)    \
    TW_EACH_##n
#define TW_EACH(T, ...)                                                                          \
    TW_PICK(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, \
            46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26,  \
            25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, \
            2, 1, 0)                                                                             \
    (T, __VA_ARGS__)

#endif
