/* SPDX-License-Identifier: MIT */
/* How an argument of an event becomes a typed word.  Nothing here is for direct use. */
#ifndef MEMWEIR_TRACE_ARG_H
#define MEMWEIR_TRACE_ARG_H

#include <memweir/trace_ring.h>
#include <stddef.h>

#define MW_INLINE_ static inline __attribute__((always_inline, unused))
#ifdef __cplusplus
#define MW_API_ extern "C" __attribute__((visibility("default")))
#define MW_NULL_ nullptr
#else
#define MW_API_ extern __attribute__((visibility("default")))
#define MW_NULL_ NULL
#endif

struct memweir_arg_ {
    uint32_t type;
    uint64_t word; /* a number, or an array's description */
    const void* data;
};

MW_INLINE_ struct memweir_arg_ memweir_make_arg_(uint32_t type, uint64_t word, const void* data)
{
    const struct memweir_arg_ arg = {type, word, data};

    return arg;
}

MW_INLINE_ struct memweir_arg_ memweir_no_arg_(void)
{
    return memweir_make_arg_(MEMWEIR_TYPE_NONE, 0, MW_NULL_);
}

MW_INLINE_ struct memweir_arg_ memweir_signed_(long long value)
{
    return memweir_make_arg_(MEMWEIR_TYPE_SIGNED, (uint64_t)value, MW_NULL_);
}

MW_INLINE_ struct memweir_arg_ memweir_unsigned_(unsigned long long value)
{
    return memweir_make_arg_(MEMWEIR_TYPE_UNSIGNED, value, MW_NULL_);
}

MW_INLINE_ struct memweir_arg_ memweir_real_(double value)
{
    uint64_t word;

    __builtin_memcpy(&word, &value, sizeof(word));
    return memweir_make_arg_(MEMWEIR_TYPE_REAL, word, MW_NULL_);
}

MW_INLINE_ struct memweir_arg_ memweir_pointer_(const volatile void* value)
{
    return memweir_make_arg_(MEMWEIR_TYPE_POINTER, (uintptr_t)value, MW_NULL_);
}

MW_INLINE_ struct memweir_arg_ memweir_string_(const void* value)
{
    return memweir_make_arg_(MEMWEIR_TYPE_STRING, 0, value ? value : "(null)");
}

MW_INLINE_ struct memweir_arg_ memweir_array_(uint32_t type, size_t size, const void* items,
                                              uint64_t count)
{
    return memweir_make_arg_(MEMWEIR_TYPE_ARRAY,
                             MEMWEIR_BLOB(count < UINT32_MAX ? count : UINT32_MAX, type, size),
                             items);
}

MW_INLINE_ struct memweir_arg_ memweir_same_(struct memweir_arg_ arg)
{
    return arg;
}

/* X(type, converter) for each type that survives the integer promotions. */
#define MW_TYPES_(X)                                                                               \
    X(int, signed)                                                                                 \
    X(long, signed)                                                                                \
    X(long long, signed)                                                                           \
    X(unsigned int, unsigned)                                                                      \
    X(unsigned long, unsigned)                                                                     \
    X(unsigned long long, unsigned)                                                                \
    X(double, real)                                                                                \
    X(long double, real)                                                                           \
    X(const char*, string) X(const unsigned char*, string) X(struct memweir_arg_, same)

#ifdef __cplusplus

#define MW_OVERLOAD_(type, converter)                                                              \
    MW_INLINE_ memweir_arg_ memweir_convert_(type value)                                           \
    {                                                                                              \
        return memweir_##converter##_(value);                                                      \
    }
extern "C++" {
MW_TYPES_(MW_OVERLOAD_)
MW_OVERLOAD_(const volatile void*, pointer)
MW_OVERLOAD_(decltype(nullptr), pointer)

template <typename Item>
MW_INLINE_ memweir_arg_ memweir_items_(const Item* items, uint64_t count)
{
    static_assert(sizeof(Item) <= 8, "items are integers, floats or doubles");
    return memweir_array_(Item(0.5) > Item(0) && Item(0.5) < Item(1) ? MEMWEIR_TYPE_REAL
                          : Item(-1) < Item(1)                       ? MEMWEIR_TYPE_SIGNED
                                                                     : MEMWEIR_TYPE_UNSIGNED,
                          sizeof(Item), items, count);
}
}
#define MW_ARG_(value) memweir_convert_(value)
#define MW_ARRAY_(items, count) memweir_items_(items, count)

#else

/* "?:" applies the integer promotions, to bit fields too, and leaves other types alone. */
#define MW_CHOICE_(type, converter)                                                                \
    type:                                                                                          \
    memweir_##converter##_,
#define MW_ARG_(value)                                                                             \
    _Generic(1 ? (value) : (value), MW_TYPES_(MW_CHOICE_) float: memweir_real_, \
             char *: memweir_string_, unsigned char *: memweir_string_, \
             default: memweir_pointer_)(value)
#define MW_ITEM_(item)                                                                             \
    _Generic(item, float                                                                           \
             : MEMWEIR_TYPE_REAL, double                                                           \
             : MEMWEIR_TYPE_REAL, default                                                          \
             : (__typeof__(item))-1 < 1 ? MEMWEIR_TYPE_SIGNED : MEMWEIR_TYPE_UNSIGNED)
#define MW_ARRAY_(items, count) memweir_array_(MW_ITEM_(*(items)), sizeof(*(items)), items, count)

#endif
#endif /* MEMWEIR_TRACE_ARG_H */
