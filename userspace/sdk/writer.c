// SPDX-License-Identifier: MIT
/*
 * The hot path.  A thread owns a ring, so writing needs no atomic operation
 * but ordered stores.  A signal handler that interrupts a write must not touch
 * that ring: it goes one level deeper, and takes a ring of its own.
 *
 * A ring stays its thread's until the thread is dead and another needs one.
 */
#include "internal.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_DEPTH 3
#define MAX_STRING 1024
#define PAIR_WORDS 4
/* Looking for a dead thread's ring takes system calls: do it once in so many events. */
#define CLAIM_INTERVAL 4096

#define unlikely(condition) __builtin_expect(!!(condition), 0)
#ifndef __always_inline
#define __always_inline inline
#endif

struct writer {
	struct memweir_cursor_ *cursor;
	uint32_t ring;
	uint32_t refusals;
	uint64_t events;	/* that the ring took before this block */
};

static __thread __attribute__((tls_model("initial-exec"))) struct {
	struct writer writer[MAX_DEPTH];
	struct memweir_cursor_ handlers[MAX_DEPTH - 1];
} self;

static __always_inline struct writer *writer_at(unsigned int depth)
{
	self.writer[depth].cursor = depth ? &self.handlers[depth - 1] : &memweir_self_.cursor;
	return &self.writer[depth];
}

/* Kept out of the shared file, so that damage there cannot misdirect a write. */
static struct {
	uint32_t owner;		/* a tid */
	uint32_t begun;		/* blocks */
} ring_state[MEMWEIR_MAX_RINGS];

static __always_inline void put(uint64_t *place, uint64_t word)
{
#if __SIZEOF_POINTER__ == 8
	store(*place, word);
#else	/* Readers need no single store, and one would be a loop here. */
	typedef uint32_t __attribute__((may_alias)) half;

	store(((half *)place)[0], (uint32_t)word);
	store(((half *)place)[1], (uint32_t)(word >> 32));
#endif
}

static struct memweir_block *block_at(uint32_t ring, uint32_t number)
{
	return (struct memweir_block *)(memweir_rings + 1) + (size_t)ring * memweir_shape.blocks +
	       (number & (memweir_shape.blocks - 1));
}

static void begin_block(struct writer *writer, uint32_t tid, const uint64_t name[2])
{
	uint32_t number = load(ring_state[writer->ring].begun);
	struct memweir_block *block = block_at(writer->ring, number);
	struct memweir_cursor_ *cursor = writer->cursor;

	writer->events += cursor->fill / MW_ONE_EVENT_;
	store(block->sequence, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	store(block->used, 0);
	store(block->tid, tid);
	put(&block->first_event, writer->events);
	put(&block->thread_name[0], name[0]);
	put(&block->thread_name[1], name[1]);
	store_release(block->sequence, number * 2 + 1);
	store_release(ring_state[writer->ring].begun, number + 1);
	cursor->block = block;
	cursor->fill = 0;
	cursor->scale = memweir_clock.scale;
	cursor->window = memweir_clock.window;
	cursor->quick_end = cursor->window ? MEMWEIR_BLOCK_WORDS - PAIR_WORDS + 1 : 0;
}

static void begin_named_block(struct writer *writer)
{
	uint64_t name[2] = { 0 };

	prctl(PR_GET_NAME, name);
	begin_block(writer, load(ring_state[writer->ring].owner), name);
}

/* The ring's last owner took its count of events with it. */
static uint64_t events_in(uint32_t ring)
{
	uint32_t begun = load_acquire(ring_state[ring].begun), at = 0, words = 1;
	struct memweir_block *block = block_at(ring, begun - 1);
	uint32_t used = load_acquire(block->used);
	uint64_t events = load(block->first_event);

	for (; at < used && at < MEMWEIR_BLOCK_WORDS && words; at += words, events++)
		words = load(block->word[at]) >> 32 & 0xff;
	return events;
}

static bool claim_ring(struct writer *writer, bool from_the_dead)
{
	uint32_t tid = syscall(SYS_gettid);

	for (uint32_t ring = 0; ring < memweir_shape.rings; ring++) {
		uint32_t owner = load(ring_state[ring].owner);

		if (owner && !(from_the_dead && syscall(SYS_tgkill, getpid(), owner, 0) &&
			       errno == ESRCH))
			continue;
		if (!__atomic_compare_exchange_n(&ring_state[ring].owner, &owner, tid, false,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		writer->ring = ring;
		writer->events = events_in(ring);
		begin_named_block(writer);
		return true;
	}
	return false;
}

static bool find_ring(struct writer *writer)
{
	int saved_errno = errno;
	bool found = load_acquire(memweir_rings) && writer->refusals++ % CLAIM_INTERVAL == 0 &&
		     (claim_ring(writer, false) || claim_ring(writer, true));

	errno = saved_errno;
	return found;
}

static __attribute__((cold)) void drop(void)
{
	struct memweir_header *header = load_acquire(memweir_rings);

	if (header)
		__atomic_fetch_add(&header->dropped, 1, __ATOMIC_RELAXED);
}

static bool make_room(struct writer *writer, uint32_t words)
{
	struct memweir_block *block = writer->cursor->block;

	if (!block)
		return find_ring(writer);
	if ((uint32_t)writer->cursor->fill + words > MEMWEIR_BLOCK_WORDS)
		begin_block(writer, block->tid, block->thread_name);
	return true;
}

static __attribute__((noinline)) uint64_t rebase_clock(struct memweir_cursor_ *cursor)
{
	uint64_t window = cursor->window;
	uint64_t before = window ? memweir_ticks_() : 0;
	uint64_t now = read_ns();
	uint64_t took = window ? memweir_ticks_() - before : 0;

	/* If we were interrupted, the two readings do not match: have the next event try again. */
	cursor->base_ticks = took < window / 128 ? before + took / 2 : before - window;
	/* Counting ticks may have run a little ahead. */
	cursor->base_ns = now > cursor->last_ns ? now : cursor->last_ns;
	return cursor->base_ns;
}

/* Returns where a record of up to @words goes, with its time filled in; or NULL. */
static __always_inline uint64_t *reserve(unsigned int depth, uint32_t words)
{
	struct memweir_cursor_ *cursor;
	uint64_t *record, ticks;

	memweir_set_depth_(depth + 1);
	if (unlikely(depth >= MAX_DEPTH || !make_room(writer_at(depth), words))) {
		drop();
		memweir_set_depth_(depth);
		return NULL;
	}
	cursor = self.writer[depth].cursor;
	ticks = cursor->window ? memweir_ticks_() - cursor->base_ticks : 0;
	if (ticks < cursor->window)
		cursor->last_ns = cursor->base_ns + (ticks * cursor->scale >> MW_TICK_SHIFT_);
	else
		cursor->last_ns = rebase_clock(cursor);
	record = &cursor->block->word[(uint32_t)cursor->fill];
	put(&record[1], cursor->last_ns);
	return record;
}

static __always_inline void commit(unsigned int depth, uint64_t *record, uint64_t head)
{
	struct memweir_cursor_ *cursor = self.writer[depth].cursor;

	put(&record[0], head);
	cursor->fill += (head >> 32 & 0xff) + MW_ONE_EVENT_;
	store_release(cursor->block->used, (uint32_t)cursor->fill);
	memweir_set_depth_(depth);
}

static __attribute__((noinline)) void write_pair_slowly(uint64_t head, uint64_t first,
							uint64_t second)
{
	unsigned int depth = memweir_self_.depth;
	uint64_t *record = reserve(depth, PAIR_WORDS);

	if (!record)
		return;
	put(&record[2], first);
	put(&record[3], second);
	commit(depth, record, head);
}

/* The usual case calls nothing, so that it saves no register. */
void memweir_write_pair_(uint64_t head, uint64_t first, uint64_t second)
{
	if (!memweir_try_pair_(head, first, second))
		write_pair_slowly(head, first, second);
}

static uint32_t blob_bytes(uint64_t blob)
{
	return (uint32_t)blob * (blob >> 40 & 0xff);
}

/* Describes as much of a string or array as fits in @words. */
static uint64_t measure(const struct memweir_arg_ *arg, uint32_t words)
{
	uint64_t blob = arg->word;
	uint32_t most = words * 8 / (arg->type == MEMWEIR_TYPE_STRING ? 1 : blob >> 40 & 0xff);

	if (arg->type == MEMWEIR_TYPE_STRING) {
		most = most < MAX_STRING ? most : MAX_STRING;
		blob = MEMWEIR_BLOB(strnlen(arg->data, most + 1), MEMWEIR_TYPE_UNSIGNED, 1);
	}
	return (uint32_t)blob <= most ? blob : (blob >> 32 << 32) | most | MEMWEIR_BLOB_CUT;
}

static uint64_t *put_bytes(uint64_t *place, const char *bytes, uint32_t size)
{
	uint64_t word;

	for (; size >= 8; size -= 8, bytes += 8) {
		memcpy(&word, bytes, 8);
		put(place++, word);
	}
	if (size) {
		for (word = 0; size; size--)
			word = word << 8 | (uint8_t)bytes[size - 1];
		put(place++, word);
	}
	return place;
}

void memweir_write_(uint32_t id, const struct memweir_arg_ *args, unsigned int count)
{
	unsigned int depth = memweir_self_.depth;
	uint32_t words = 2 + count, types = 0;
	uint64_t word[8], *record, *place;

	for (unsigned int i = 0; i < count; i++) {
		types |= args[i].type << 3 * i;
		word[i] = args[i].word;
		if (args[i].type >= MEMWEIR_TYPE_STRING) {
			word[i] = measure(&args[i], MEMWEIR_RECORD_WORDS - words);
			words += (blob_bytes(word[i]) + 7) / 8;
		}
	}

	record = reserve(depth, words);
	if (!record)
		return;
	place = record + 2;
	for (unsigned int i = 0; i < count; i++) {
		put(place++, word[i]);
		if (args[i].type >= MEMWEIR_TYPE_STRING)
			place = put_bytes(place, args[i].data, blob_bytes(word[i]));
	}
	commit(depth, record, MEMWEIR_HEAD(id, words, types));
}

void memweir_thread_name(const char *name)
{
	struct writer *writer = writer_at(0);

	prctl(PR_SET_NAME, name);
	memweir_open_device();
	if (memweir_self_.depth)
		return;
	memweir_set_depth_(1);
	if (writer->cursor->block) {
		begin_named_block(writer);
	} else {
		writer->refusals = 0;
		find_ring(writer);
	}
	memweir_set_depth_(0);
}

/* In the child of a fork, where the caller is the only thread. */
void memweir_forget_writers(void)
{
	memset(&self, 0, sizeof(self));
	memset(&memweir_self_.cursor, 0, sizeof(memweir_self_.cursor));
	memset(ring_state, 0, sizeof(ring_state));
}
