/* SPDX-License-Identifier: MIT */
/*
 * The file that an instrumented process shares with its readers: a header, then its rings.  It is
 * little-endian, and the same for 32 and 64 bits.  Readers never write to it.
 *
 * A ring has one writer, which overwrites its oldest block.  To begin a block it zeroes
 * "sequence", fills in the other fields, and then sets "sequence".  It publishes each record by
 * raising "used".  A reader keeps its copy of a block if "sequence" is the same before and after,
 * and learns from "first_event" how many events it has missed.
 */
#ifndef MEMWEIR_TRACE_RING_H
#define MEMWEIR_TRACE_RING_H

#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "memweir's rings are little-endian"
#endif

#define MEMWEIR_RING_DIR "/dev/shm" /* unless $MEMWEIR_TRACE_DIR names another */
#define MEMWEIR_RING_PREFIX "memweir-trace."
#define MEMWEIR_RING_MAGIC 0x474e5257U /* "WRNG" */
#define MEMWEIR_RING_VERSION 1

#define MEMWEIR_MAX_RINGS 1024
#define MEMWEIR_MIN_BLOCKS 4
#define MEMWEIR_MAX_BLOCKS 16384
#define MEMWEIR_MAX_OBJECTS 63
#define MEMWEIR_BLOCK_WORDS 507
#define MEMWEIR_RECORD_WORDS 255

/*
 * A record is a head, the time in ns of CLOCK_MONOTONIC, and a word for each argument.  The head
 * has three bits of type for each.  The word of a string or array is followed by its items.
 */
#define MEMWEIR_HEAD(id, words, types) ((id) | (uint64_t)(words) << 32 | (uint64_t)(types) << 40)
#define MEMWEIR_BLOB(count, type, size) ((count) | (uint64_t)(type) << 32 | (uint64_t)(size) << 40)
#define MEMWEIR_BLOB_CUT (1ULL << 48) /* there were more items */

#define MEMWEIR_TYPE_NONE 0U
#define MEMWEIR_TYPE_SIGNED 1U
#define MEMWEIR_TYPE_UNSIGNED 2U
#define MEMWEIR_TYPE_REAL 3U
#define MEMWEIR_TYPE_POINTER 4U
#define MEMWEIR_TYPE_STRING 5U
#define MEMWEIR_TYPE_ARRAY 6U
#define MEMWEIR_TYPE_END 7U /* no argument: the record ends a scope */

/* A program or shared library that has sites. */
struct memweir_object {
    uint32_t build_id_size;
    uint8_t build_id[60];
    char path[448];
};

struct memweir_header {
    uint32_t magic; /* set last */
    uint32_t version;
    uint32_t pid;
    uint32_t long_size;
    uint32_t rings;
    uint32_t blocks;  /* of each ring: a power of two */
    uint32_t objects; /* raised once the entry is whole */
    uint32_t dropped; /* events that found no ring; it wraps */
    uint32_t exited;  /* the process called exit() */
    uint32_t reserved[119];
    struct memweir_object object[MEMWEIR_MAX_OBJECTS];
};

struct memweir_block {
    uint32_t sequence; /* odd; rises by 2 for each block of the ring, and wraps */
    uint32_t used;     /* words */
    uint32_t tid;
    uint32_t reserved;
    uint64_t first_event; /* how many the ring took before this block */
    uint64_t thread_name[2];
    uint64_t word[MEMWEIR_BLOCK_WORDS];
};

#endif /* MEMWEIR_TRACE_RING_H */
