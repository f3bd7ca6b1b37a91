// SPDX-License-Identifier: GPL-2.0-only
/*
 * sharer OBJECT [section]: a loop at SCHED_FIFO 80 on CPU 0 makes one small use of an object in
 * each step, and a normal thread on CPU 1 a large one.  The thread begins a little earlier at each
 * step, so the loop meets it at every stage, with a limit or without.  With "section", each step
 * is a thread's section.
 *
 *   OBJECT      the loop                 the thread
 *   pipe-read   reads a byte             sends 32 KiB through
 *   pipe-write  writes a byte            the same
 *   socket      reads a byte             the same, with a Unix socket
 *   file        writes a byte            writes 128 KiB to that file, in tmpfs
 *   fault       touches a new page       maps, protects and unmaps 256 KiB
 *   mmap        maps and unmaps a page   the same
 *   fork        writes to a page         forks
 *   pi          takes the lock           reads 64 KiB under it
 *   mutex, spinlock                      the same
 *
 * It prints shell assignments: worst, from a release to the end of its step, in us; and met, the
 * number of steps that came to the object while the thread was at work.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <memweir/protect.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cast.h"

#define STEPS 20
#define PERIOD_NS (2037 * US)
/* Long enough for the thread to spend a protected budget. */
#define WORK_NS (30 * US)
#define SHIFT_NS (6 * US)
/* A tick in a step costs it up to 100 us, so runs that are compared are to meet them alike. */
#define TICK_NS (4 * MS)
#define MAPPING (256 * KIB)

enum object { PIPE_READ, PIPE_WRITE, SOCKET, TMPFS, FAULT, MMAP, FORK, PI, MUTEX, SPINLOCK };

static const char * const names[] = {
	"pipe-read", "pipe-write", "socket", "file", "fault", "mmap", "fork", "pi", "mutex",
	"spinlock"
};

static enum object object;
static struct sweep sweep;
static pthread_mutex_t mutex;
static pthread_spinlock_t spinlock;
static volatile char *pages;
static volatile int at_work;
static uint64_t start_ns;
static int fds[2];

static void moved(ssize_t bytes)
{
	if (bytes < 0 && errno != EAGAIN)
		err(1, "%s", names[object]);
}

static void read_locked(size_t bytes)
{
	if (object == SPINLOCK) {
		take_spinlock(&spinlock);
		read_lines(&sweep, bytes);
		pthread_spin_unlock(&spinlock);
	} else {
		pthread_mutex_lock(&mutex);
		read_lines(&sweep, bytes);
		pthread_mutex_unlock(&mutex);
	}
}

static void large_use(void)
{
	void *memory;

	if (object <= SOCKET) {
		moved(write(fds[1], cold(&sweep, 32 * KIB), 32 * KIB));
		moved(read(fds[0], cold(&sweep, 64 * KIB), 64 * KIB));
	} else if (object == TMPFS) {
		moved(pwrite(fds[0], cold(&sweep, 128 * KIB), 128 * KIB, 0));
	} else if (object == FAULT || object == MMAP) {
		memory = map(MAPPING);
		mprotect(memory, MAPPING, PROT_READ);
		munmap(memory, MAPPING);
	} else if (object == FORK) {
		if (!fork())
			_exit(0);
		wait(NULL);
	} else {
		read_locked(64 * KIB);
	}
}

static void small_use(int step)
{
	char byte = 0;

	if (object == PIPE_READ || object == SOCKET)
		moved(read(fds[0], &byte, 1));
	else if (object == PIPE_WRITE)
		moved(write(fds[1], &byte, 1));
	else if (object == TMPFS)
		moved(pwrite(fds[0], &byte, 1, SWEEP - 1));
	else if (object == FAULT || object == FORK)
		pages[step * PAGE] = 1;
	else if (object == MMAP)
		munmap(map(PAGE), PAGE);
	else
		read_locked(0);
}

static void *partner(void *unused)
{
	pin(1);
	set_class("normal");
	for (int step = 0; step < STEPS; step++) {
		uint64_t release_ns = start_ns + step * PERIOD_NS;

		/* Or the kernel's own data would stay in the cache, and make no traffic. */
		sleep_until(release_ns - PERIOD_NS / 3);
		for (size_t i = 0; i < SWEEP * 3 / 4; i += LAB_LINE)
			(void)((volatile char *)sweep.buffer)[SWEEP - 1 - i];
		sweep.offset = 0;
		sleep_until(release_ns + WORK_NS - step * SHIFT_NS);
		at_work = 1;
		large_use();
		at_work = 0;
	}
	return unused;
}

static void make_object(const char *name)
{
	while (strcmp(name, names[object]))
		if (++object == COUNT_OF(names))
			errx(2, "no object \"%s\"", name);
	sweep.buffer = map(SWEEP);
	pages = map(STEPS * PAGE);
	madvise((void *)pages, STEPS * PAGE, MADV_DONTNEED);
	init_mutex(&mutex, object == PI ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
	pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
	if (object == TMPFS)
		fds[0] = new_file(&sweep);
	else if (object == SOCKET)
		moved(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
	else
		moved(pipe2(fds, O_NONBLOCK));
}

int main(int argc, char **argv)
{
	int device = argc > 2 ? memweir_protect_open() : -1, met = 0;
	uint64_t worst_ns = 0;

	if (argc < 2)
		errx(2, "usage: sharer OBJECT [section]");
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pin(0);
	make_object(argv[1]);
	start_ns = (now_ns() / TICK_NS + 2) * TICK_NS;
	start_thread(partner, NULL);
	set_class("fifo:80");
	for (int step = 0; step < STEPS; step++) {
		uint64_t release_ns = start_ns + step * PERIOD_NS;

		/* A late step counts once, and not again in those that it ran over. */
		if (now_ns() > release_ns)
			continue;
		sleep_until(release_ns);
		if (argc > 2 && memweir_protect_enter(device))
			err(1, "enter");
		spin_until(release_ns + WORK_NS);
		met += at_work;
		small_use(step);
		keep_worst(&worst_ns, release_ns);
		if (argc > 2)
			memweir_protect_leave(device);
	}
	set_class("normal");
	printf("worst=%u met=%d\n", (unsigned int)(worst_ns / US), met);
	return 0;
}
