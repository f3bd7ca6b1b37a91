/* SPDX-License-Identifier: MIT */
/*
 * The usual way of a small event into its thread's ring.  Nothing here is for direct use.
 * Programs have it inlined, so these structures are part of the library's binary interface.
 */
#ifndef MEMWEIR_TRACE_WRITER_H
#define MEMWEIR_TRACE_WRITER_H

#include <memweir/trace_arg.h>

#define MW_TICK_SHIFT_ 32
#define MW_ONE_EVENT_ (1ULL << 32)

struct memweir_cursor_ {
    struct memweir_block* block;
    uint64_t fill;      /* of the block: events in the high half, words in the low */
    uint32_t quick_end; /* below this many words, a pair fits and the counter may time it */
    uint64_t scale;     /* ns a tick, shifted left by MW_TICK_SHIFT_ */
    uint64_t window;    /* ticks for which the two bases hold */
    uint64_t base_ticks;
    uint64_t base_ns;
    uint64_t last_ns;
};

struct memweir_thread_ {
    volatile unsigned int depth; /* writes in progress: a signal handler may interrupt one */
    struct memweir_cursor_ cursor;
};

/* Initial-exec, because the other models may allocate on first use. */
MW_API_ __thread struct memweir_thread_ memweir_self_ __attribute__((tls_model("initial-exec")));

MW_INLINE_ uint64_t memweir_ticks_(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

/* A handler that runs between the read and the write leaves the depth as it found it. */
MW_INLINE_ void memweir_set_depth_(unsigned int depth)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memweir_self_.depth = depth;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Returns 0 if the event has to take the long way. */
MW_INLINE_ int memweir_try_pair_(uint64_t head, uint64_t first, uint64_t second)
{
#if defined(__x86_64__) || defined(__aarch64__)
    if (__builtin_expect(memweir_self_.depth == 0, 1)) {
        uint64_t fill, ticks;

        memweir_set_depth_(1);
        fill = memweir_self_.cursor.fill;
        ticks = memweir_ticks_() - memweir_self_.cursor.base_ticks;
        if (__builtin_expect((uint32_t)fill < memweir_self_.cursor.quick_end &&
                                 ticks < memweir_self_.cursor.window,
                             1)) {
            struct memweir_block* block = memweir_self_.cursor.block;
            uint64_t* record = &block->word[(uint32_t)fill];
            const uint64_t ns = memweir_self_.cursor.base_ns +
                                (ticks * memweir_self_.cursor.scale >> MW_TICK_SHIFT_);

            __atomic_store_n(&record[0], head, __ATOMIC_RELAXED);
            __atomic_store_n(&record[1], ns, __ATOMIC_RELAXED);
            __atomic_store_n(&record[2], first, __ATOMIC_RELAXED);
            __atomic_store_n(&record[3], second, __ATOMIC_RELAXED);
            fill += (head >> 32 & 0xff) + MW_ONE_EVENT_;
            memweir_self_.cursor.fill = fill;
            memweir_self_.cursor.last_ns = ns;
            __atomic_store_n(&block->used, (uint32_t)fill, __ATOMIC_RELEASE);
            memweir_set_depth_(0);
            return 1;
        }
        memweir_set_depth_(0);
    }
#else
    (void)head, (void)first, (void)second;
#endif
    return 0;
}

#endif /* MEMWEIR_TRACE_WRITER_H */
