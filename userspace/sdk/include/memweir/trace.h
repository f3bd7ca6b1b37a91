/* SPDX-License-Identifier: MIT */
/*
 * Instrumentation for C11 and C++11, with GCC or Clang: see docs/instrumentation.md.
 *
 * Names, tags and formats are string literals, and stay out of the loaded program.
 * Arguments are evaluated only if the event is enabled.  Define before including:
 *
 *   MEMWEIR_MIN_LEVEL   events below this level are not compiled
 *   MEMWEIR_TRACE_OFF   nothing is, and the library is not needed
 *   MEMWEIR_TRACE_TEXT  the same calls print text on stderr
 */
#ifndef MEMWEIR_TRACE_API_H
#define MEMWEIR_TRACE_API_H

#define MEMWEIR_LEVEL_DEBUG 0
#define MEMWEIR_LEVEL_INFO 1 /* also of every event that is not a log line */
#define MEMWEIR_LEVEL_WARN 2
#define MEMWEIR_LEVEL_ERROR 3
#define MEMWEIR_LEVEL_OFF 4

#include <memweir/trace_site.h>

/* (tag, format, ...): at most 8 arguments.  A char pointer is copied as a string. */
#define MEMWEIR_DEBUG(tag, ...) MW_LOG_(0, tag, __VA_ARGS__)
#define MEMWEIR_INFO(tag, ...) MW_LOG_(1, tag, __VA_ARGS__)
#define MEMWEIR_WARN(tag, ...) MW_LOG_(2, tag, __VA_ARGS__)
#define MEMWEIR_ERROR(tag, ...) MW_LOG_(3, tag, __VA_ARGS__)

/* From here to the end of the block. */
#define MEMWEIR_SCOPE(name) MW_SCOPE_(__COUNTER__, name, 0, 0)
/* The same, and the block should take at most this long.  With protect_scopes it is a section. */
#define MEMWEIR_SCOPE_DEADLINE(name, ns) MW_STEP_(__COUNTER__, name, ns)

#define MEMWEIR_INSTANT(name) MW_EVENT_("I", 1, "", 0, name)
/* A number that is drawn as a graph. */
#define MEMWEIR_COUNTER(name, number) MW_EVENT_("C", 1, "", 1, name, (number)*1)
/* A number, pointer or string. */
#define MEMWEIR_VALUE(name, value) MW_EVENT_("V", 1, "", 1, name, value)
/* Integers, floats or doubles. */
#define MEMWEIR_ARRAY(name, items, count) MW_EVENT_("V", 1, "", 1, name, MW_ARRAY_(items, count))

/* Events of one process with the same id are joined by arrows, across threads. */
#define MEMWEIR_FLOW_BEGIN(name, id) MW_EVENT_("F", 1, "", 1, name, (uint64_t)(id))
#define MEMWEIR_FLOW_STEP(name, id) MW_EVENT_("G", 1, "", 1, name, (uint64_t)(id))
#define MEMWEIR_FLOW_END(name, id) MW_EVENT_("H", 1, "", 1, name, (uint64_t)(id))

/* A field that is zero takes its default. */
struct memweir_trace_options {
    unsigned int rings;    /* threads that can write at once: 16, at most 1024 */
    unsigned int ring_kib; /* a power of two from 16 to 65536: 256 */
    unsigned int flags;
};

/* Have core files include the rings, and with them every shared mapping of a file. */
#define MEMWEIR_TRACE_IN_CORE 1U

#ifdef MEMWEIR_TRACE_OFF

MW_INLINE_ int memweir_trace_start(const struct memweir_trace_options* options)
{
    (void)options;
    return 0;
}

MW_INLINE_ void memweir_trace_set_level(int level)
{
    (void)level;
}

MW_INLINE_ void memweir_thread_name(const char* name)
{
    (void)name;
}

#else

/*
 * Makes the rings, and enables events from the level in $MEMWEIR_LEVEL, or else info.  Options
 * may be NULL.  Returns 0, or -1 with errno set.  After fork(), the child must call it again.
 */
MW_API_ int memweir_trace_start(const struct memweir_trace_options* options);

MW_API_ void memweir_trace_set_level(int level);

/*
 * Names the calling thread, for the kernel too: at most 15 bytes.  It also gives the thread its
 * ring, for which its first event would otherwise make two system calls.
 */
MW_API_ void memweir_thread_name(const char* name);

#ifdef MEMWEIR_TRACE_TEXT
#define memweir_trace_start(options) memweir_text_start_(options)
MW_API_ int memweir_text_start_(const struct memweir_trace_options* options);
#endif

#endif /* MEMWEIR_TRACE_OFF */
#endif /* MEMWEIR_TRACE_API_H */
