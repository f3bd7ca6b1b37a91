/* SPDX-License-Identifier: MIT */
/*
 * What the macros of <memweir/trace.h> expand to.  Nothing here is for direct use.
 *
 * A site is one use of a macro.  Its description, as it is spelled in the source, goes by basic
 * asm into a section that is not loaded: a section attribute would have it loaded, and is
 * ignored in templates.  The program keeps only a hash of that text, as the site's id.
 */
#ifndef MEMWEIR_TRACE_SITE_H
#define MEMWEIR_TRACE_SITE_H

#include <memweir/trace_writer.h>

#if defined(MEMWEIR_TRACE_OFF)
#define MW_ENABLED_(level) 0
#else
#ifndef MEMWEIR_MIN_LEVEL
#define MEMWEIR_MIN_LEVEL MEMWEIR_LEVEL_DEBUG
#endif
#define MW_ENABLED_(level)                                                                         \
    ((level) >= (MEMWEIR_MIN_LEVEL) &&                                                             \
     (level) >= __atomic_load_n(&memweir_level_, __ATOMIC_RELAXED))
#endif

MW_API_ int memweir_level_;
MW_API_ void memweir_write_(uint32_t id, const struct memweir_arg_* args, unsigned int count);
MW_API_ void memweir_write_pair_(uint64_t head, uint64_t first, uint64_t second);
MW_API_ int memweir_protects_;
MW_API_ int memweir_enter_scope_(void);
MW_API_ void memweir_leave_scope_(void);
MW_API_ void memweir_add_object_(void (*function)(void));
MW_API_ void memweir_text_(const char* kind, const char* name, const struct memweir_arg_* args,
                           unsigned int count);
MW_API_ void memweir_text_log_(int level, const char* tag, const char* format, ...)
    __attribute__((format(printf, 3, 4)));

/* The hash covers 256 bytes, and repeats a shorter text.  C can fold it, unlike a loop. */
#define MW_MIX_(k, a, b, c, d) ((((a) * (k) + (b)) * (k) + (c)) * (k) + (d))
#define MW_H1_(t, n, i) (0U + (unsigned char)(t)[(i) % (n)])
#define MW_H4_(t, n, i)                                                                            \
    MW_MIX_(0x9e3779b1U, MW_H1_(t, n, i), MW_H1_(t, n, (i) + 1), MW_H1_(t, n, (i) + 2),            \
            MW_H1_(t, n, (i) + 3))
#define MW_H16_(t, n, i)                                                                           \
    MW_MIX_(0x85ebca77U, MW_H4_(t, n, i), MW_H4_(t, n, (i) + 4), MW_H4_(t, n, (i) + 8),            \
            MW_H4_(t, n, (i) + 12))
#define MW_H64_(t, n, i)                                                                           \
    MW_MIX_(0xc2b2ae3dU, MW_H16_(t, n, i), MW_H16_(t, n, (i) + 16), MW_H16_(t, n, (i) + 32),       \
            MW_H16_(t, n, (i) + 48))
#define MW_HASH_(t, n)                                                                             \
    MW_MIX_(0x27d4eb2fU, MW_H64_(t, n, 0), MW_H64_(t, n, 64), MW_H64_(t, n, 128),                  \
            MW_H64_(t, n, 192))

#ifdef __cplusplus
/* size counts the final NUL. */
constexpr uint32_t memweir_site_id_(const char* text, size_t size)
{
    return MW_HASH_(text, size);
}

#define MW_ID_(name, text) constexpr uint32_t name = memweir_site_id_(text, sizeof(text))
#else
#define MW_ID_(name, text) __extension__ static const uint32_t name = MW_HASH_(text, sizeof(text))
#endif

#define MW_QUOTE_(...) MW_QUOTE_NOW_(__VA_ARGS__)
#define MW_QUOTE_NOW_(...) #__VA_ARGS__
#define MW_JOIN_(a, b) MW_JOIN_NOW_(a, b)
#define MW_JOIN_NOW_(a, b) a##b

/* The leading 1 is the version of this text.  The linker merges the copies that inlining makes. */
#define MW_SITE_(id, kind, level, tag, text)                                                       \
    MW_DESCRIBE_(id, MW_QUOTE_(1, kind, level, __LINE__, __COUNTER__, __FILE__, tag, text))
#define MW_DESCRIBE_(id, site)                                                                     \
    MW_ID_(id, site);                                                                              \
    __asm__(".pushsection .memweir.sites,\"MS\",%progbits,1\n"                                     \
            ".asciz " MW_QUOTE_(site) "\n.popsection")

/* Each takes the name or format first, so that "..." is never empty. */
#define MW_FIRST_(first, ...) first
#define MW_COUNT_(...) MW_TENTH_(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define MW_TENTH_(text, a, b, c, d, e, f, g, h, count, ...) count
#define MW_ARGS_0(t) memweir_no_arg_()
#define MW_ARGS_1(t, a) MW_ARG_(a)
#define MW_ARGS_2(t, a, ...) MW_ARG_(a), MW_ARGS_1(t, __VA_ARGS__)
#define MW_ARGS_3(t, a, ...) MW_ARG_(a), MW_ARGS_2(t, __VA_ARGS__)
#define MW_ARGS_4(t, a, ...) MW_ARG_(a), MW_ARGS_3(t, __VA_ARGS__)
#define MW_ARGS_5(t, a, ...) MW_ARG_(a), MW_ARGS_4(t, __VA_ARGS__)
#define MW_ARGS_6(t, a, ...) MW_ARG_(a), MW_ARGS_5(t, __VA_ARGS__)
#define MW_ARGS_7(t, a, ...) MW_ARG_(a), MW_ARGS_6(t, __VA_ARGS__)
#define MW_ARGS_8(t, a, ...) MW_ARG_(a), MW_ARGS_7(t, __VA_ARGS__)

#define MW_EVENT_(kind, level, tag, count, ...)                                                    \
    do {                                                                                           \
        if (MW_ENABLED_(level)) {                                                                  \
            const struct memweir_arg_ mw_args_[] = {MW_JOIN_(MW_ARGS_, count)(__VA_ARGS__)};       \
            MW_EMIT_(kind, level, tag, MW_FIRST_(__VA_ARGS__, ~), mw_args_, count);                \
        }                                                                                          \
    } while (0)

/* A scope that was not begun is not ended, however the level changes meanwhile. */
#define MW_SCOPE_(unique, name, count, ns)                                                         \
    const memweir_scope_ MW_JOIN_(mw_scope_, unique)                                               \
        __attribute__((cleanup(memweir_end_scope_), unused)) =                                     \
            !MW_ENABLED_(1) ? MW_NO_SCOPE_ : __extension__({                                       \
                const struct memweir_arg_ mw_args_[] = {memweir_signed_(ns)};                      \
                MW_BEGIN_(name, mw_args_, count);                                                  \
            })

#if defined(MEMWEIR_TRACE_OFF) || defined(MEMWEIR_TRACE_TEXT)

typedef const char* memweir_scope_;
#define MW_NO_SCOPE_ MW_NULL_
#define MW_STEP_(unique, name, ns) MW_SCOPE_(unique, name, 1, ns)

#define MW_EMIT_(kind, level, tag, text, args, count) memweir_text_(kind, "" text, args, count)
#define MW_BEGIN_(name, args, count)                                                               \
    memweir_text_("S", "" name, args, count);                                                      \
    (memweir_scope_) name
#define MW_LOG_(level, tag, ...)                                                                   \
    do {                                                                                           \
        if (MW_ENABLED_(level)) {                                                                  \
            memweir_text_log_(level, "" tag, "" __VA_ARGS__);                                      \
        }                                                                                          \
    } while (0)

MW_INLINE_ void memweir_end_scope_(const memweir_scope_* scope)
{
#ifdef MEMWEIR_TRACE_OFF
    (void)scope;
#else
    if (*scope) {
        memweir_text_("E", *scope, MW_NULL_, 0);
    }
#endif
}

#else /* binary */

typedef uint64_t memweir_scope_; /* the head of its end record */
#define MW_NO_SCOPE_ 0

/* One declaration, as any scope is.  Its section does not depend on the level. */
#define MW_STEP_(unique, name, ns)                                                                 \
    MW_SCOPE_(unique, name, 1, ns),                                                                \
        MW_JOIN_(mw_section_, unique) __attribute__((cleanup(memweir_end_section_), unused)) =     \
            __atomic_load_n(&memweir_protects_, __ATOMIC_RELAXED) && memweir_enter_scope_()

#define MW_EMIT_(kind, level, tag, text, args, count)                                              \
    MW_SITE_(mw_id_, kind, level, tag, text);                                                      \
    (void)sizeof("" tag "" text);                                                                  \
    memweir_emit_(mw_id_, args, count)
#define MW_BEGIN_(name, args, count)                                                               \
    MW_EMIT_("S", 1, "", name, args, count);                                                       \
    MEMWEIR_HEAD(mw_id_, 2, MEMWEIR_TYPE_END)
/* The call that is never made has the compiler check the format. */
#define MW_LOG_(level, tag, ...)                                                                   \
    do {                                                                                           \
        if (0) {                                                                                   \
            memweir_text_log_(level, tag, __VA_ARGS__);                                            \
        }                                                                                          \
        MW_EVENT_("L", level, tag, MW_COUNT_(__VA_ARGS__), __VA_ARGS__);                           \
    } while (0)

MW_INLINE_ void memweir_pair_(uint64_t head, uint64_t first, uint64_t second)
{
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
    if (memweir_try_pair_(head, first, second)) {
        return;
    }
#endif
    memweir_write_pair_(head, first, second);
}

/* Folds to one of the two. */
MW_INLINE_ void memweir_emit_(uint32_t id, const struct memweir_arg_* args, unsigned int count)
{
    const struct memweir_arg_ first = count > 0 ? args[0] : memweir_no_arg_();
    const struct memweir_arg_ second = count > 1 ? args[1] : memweir_no_arg_();

    if (count <= 2 && first.type < MEMWEIR_TYPE_STRING && second.type < MEMWEIR_TYPE_STRING) {
        memweir_pair_(MEMWEIR_HEAD(id, 2 + count, first.type | second.type << 3), first.word,
                      second.word);
    } else {
        memweir_write_(id, args, count);
    }
}

MW_INLINE_ void memweir_end_scope_(const memweir_scope_* scope)
{
    if (*scope) {
        memweir_pair_(*scope, 0, 0);
    }
}

MW_INLINE_ void memweir_end_section_(const memweir_scope_* entered)
{
    if (*entered) {
        memweir_leave_scope_();
    }
}

/* Tells the reader that this program or shared library has sites. */
__attribute__((constructor)) static void memweir_announce_(void)
{
    memweir_add_object_(memweir_announce_);
}

#endif /* binary */
#endif /* MEMWEIR_TRACE_SITE_H */
