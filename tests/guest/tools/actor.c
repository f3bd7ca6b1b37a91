// SPDX-License-Identifier: GPL-2.0-only
/*
 * actor STEP...: a task that follows a script, and prints what it measured as shell assignments.
 * A step with a length begins when the one before was due to end, so a hold shifts nothing.
 *
 *   cpu N, class CLASS, join CGROUP_FOLDER, enter, leave
 *   at MS                   sleeps until then, on the clock of "hog now"
 *   nap MS
 *   await FIFO              until that is opened for writing
 *   poll FILE MS            waits that long for a file in sysfs; changed: whether it did
 *   spin MS                 with no traffic; gaps: how often it lost its CPU for 1 ms or more
 *   yield MS                the same, with sched_yield() after each 200 us
 *   sections MS OPEN SHUT   sleeps in and out of sections of those lengths, in ms
 *   steps MS PERIOD_US KIB  reads that much in each period; steps, and the worst in us
 *   work KIND MS            makes traffic, as in kinds[]; the last one's rate, in KiB/s
 *   lock                    takes the priority-inheritance mutex
 *   want CPU CLASS          a thread wants that mutex each millisecond; waits: how often in vain
 *   crowd N                 so many threads, which read from "go" on
 *   senders N               so many threads, which from "go" on block in a write to a socket
 *   go                      ends once they have all begun
 *   say                     prints a line
 *   run COMMAND...          took, in ms, and its status; its output is dropped
 */
#define _GNU_SOURCE
#include <linux/io_uring.h>
#include <memweir/protect.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cast.h"

#define BLOCK (512 * KIB)
#define HUGE_PAGES (4 << 20)

static struct sweep sweep;
static pthread_mutex_t mutex;
static pthread_barrier_t gate;
static unsigned int waits, begun, nr_threads;
static uint64_t clock_ns;
static double rate = -1;
static int file = -1;
static char **words;

static const char *word(void)
{
	if (!*words)
		errx(2, "an argument is missing");
	return *words++;
}

static unsigned int number(void)
{
	return atoi(word());
}

/* Takes a step's length, and gives its end. */
static uint64_t length(void)
{
	clock_ns += number() * MS;
	return clock_ns;
}

static size_t moved(ssize_t bytes)
{
	if (bytes <= 0)
		err(1, "no data");
	return bytes;
}

static size_t in_user_mode(void)
{
	read_lines(&sweep, PAGE);
	return PAGE;
}

/* Every other 48 KiB is under the mutex. */
static size_t half_locked(void)
{
	static unsigned int pages;
	unsigned int page = pages++ % 24;

	if (page == 0)
		pthread_mutex_lock(&mutex);
	if (page == 12)
		pthread_mutex_unlock(&mutex);
	return in_user_mode();
}

static size_t by_read(void)
{
	char *block = cold(&sweep, BLOCK);

	return moved(pread(file, block, BLOCK, block - sweep.buffer));
}

static size_t by_write(void)
{
	char *block = cold(&sweep, BLOCK);

	return moved(pwrite(file, block, BLOCK, block - sweep.buffer));
}

/* In huge pages, where the kernel has them. */
static size_t by_faults(void)
{
	volatile char *memory = mmap(NULL, HUGE_PAGES, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t i = 0; i < HUGE_PAGES; i += PAGE)
		memory[i] = 1;
	munmap((void *)memory, HUGE_PAGES);
	return HUGE_PAGES;
}

/* Each is new to the module. */
static size_t by_children(void)
{
	if (!fork())
		_exit(!by_faults());
	wait(NULL);
	return HUGE_PAGES;
}

static size_t by_tcp(void)
{
	static int sender, receiver;
	size_t bytes;

	if (!sender) {
		struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
		int listener = socket(AF_INET, SOCK_STREAM, 0);
		socklen_t size = sizeof(address);

		sender = socket(AF_INET, SOCK_STREAM, 0);
		if (bind(listener, &address, size) || listen(listener, 1) ||
		    getsockname(listener, &address, &size) || connect(sender, &address, size))
			err(1, "TCP on lo");
		receiver = accept(listener, NULL, NULL);
	}
	bytes = moved(send(sender, cold(&sweep, BLOCK), BLOCK, MSG_DONTWAIT));
	return moved(recv(receiver, cold(&sweep, BLOCK), bytes, MSG_WAITALL));
}

static size_t by_ring(int polled)
{
	static struct io_uring_params params;
	static struct io_uring_sqe *request;
	static char *rings;
	static int ring;
	char *block = cold(&sweep, BLOCK);
	struct io_uring_cqe *answers;
	unsigned int *head;

	if (!ring) {
		params.flags = polled ? IORING_SETUP_SQPOLL : 0;
		file = polled ? open("/dev/zero", O_RDONLY) : file;
		ring = syscall(SYS_io_uring_setup, 1, &params);
		rings = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
		request = mmap(NULL, sizeof(*request), PROT_READ | PROT_WRITE, MAP_SHARED, ring,
			       IORING_OFF_SQES);
		if (rings == MAP_FAILED || request == MAP_FAILED)
			err(1, "io_uring");
	}
	request->opcode = IORING_OP_READ;
	request->flags = polled ? 0 : IOSQE_ASYNC;
	request->fd = file;
	request->addr = (uintptr_t)block;
	request->len = BLOCK;
	request->off = block - sweep.buffer;
	__atomic_fetch_add((unsigned int *)(rings + params.sq_off.tail), 1, __ATOMIC_RELEASE);
	moved(syscall(SYS_io_uring_enter, ring, 1, 1,
		      IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0));
	answers = (void *)(rings + params.cq_off.cqes);
	head = (void *)(rings + params.cq_off.head);
	return moved(answers[(*head)++ % params.cq_entries].res);
}

/* One of the ring's workers does the read. */
static size_t by_io_uring(void)
{
	return by_ring(0);
}

/* The ring's polling thread does, with its lock held. */
static size_t by_sqpoll(void)
{
	return by_ring(1);
}

/* ksmd makes the traffic, if it runs. */
static size_t by_ksmd(void)
{
	for (size_t i = 0; i < SWEEP; i += PAGE)
		*(size_t *)(sweep.buffer + i) = i + 1;
	if (madvise(sweep.buffer, SWEEP, MADV_MERGEABLE))
		err(1, "MADV_MERGEABLE");
	sleep_until(clock_ns);
	return 0;
}

static const struct {
	const char *name;
	size_t (*once)(void);
} kinds[] = {
	{ "user", in_user_mode }, { "half-locked", half_locked }, { "read", by_read },
	{ "write", by_write }, { "faults", by_faults }, { "children", by_children },
	{ "tcp", by_tcp }, { "io_uring", by_io_uring }, { "sqpoll", by_sqpoll },
	{ "ksmd", by_ksmd },
};

static void work(void)
{
	uint64_t start_ns = clock_ns, bytes = 0;
	const char *name = word();
	size_t kind = 0;

	while (strcmp(name, kinds[kind].name))
		if (++kind == COUNT_OF(kinds))
			errx(2, "no kind \"%s\"", name);
	for (length(); now_ns() < clock_ns;)
		bytes += kinds[kind].once();
	rate = bytes / 1024.0 / ((clock_ns - start_ns) / 1e9);
}

static void spin(int yields)
{
	uint64_t end_ns = length(), last_ns;
	unsigned int gaps = 0;

	while ((last_ns = now_ns()) < end_ns) {
		spin_until(last_ns + 200 * US);
		if (yields)
			sched_yield();
		gaps += now_ns() - last_ns > MS;
	}
	printf("gaps=%u\n", gaps);
}

static void section(int enters)
{
	static int device;

	if (!device)
		device = memweir_protect_open();
	if (enters ? memweir_protect_enter(device) : memweir_protect_leave(device))
		err(1, MEMWEIR_DEVICE);
}

static void sections(void)
{
	uint64_t at_ns = clock_ns, end_ns = length();
	uint64_t open_ns = number() * MS, shut_ns = number() * MS;

	for (; at_ns < end_ns; at_ns += open_ns + shut_ns) {
		sleep_until(at_ns);
		section(1);
		sleep_until(at_ns + open_ns);
		section(0);
	}
}

static void loop(void)
{
	uint64_t release_ns = clock_ns, end_ns = length(), period_ns = number() * US, worst_ns = 0;
	unsigned int bytes = number() * KIB, count = 0;

	for (; (release_ns = next_release(release_ns, period_ns)) < end_ns; count++) {
		sleep_until(release_ns);
		read_lines(&sweep, bytes);
		keep_worst(&worst_ns, release_ns);
	}
	printf("steps=%u worst=%u\n", count, (unsigned int)(worst_ns / US));
}

static void *want(void *place)
{
	char **cpu_and_class = place;

	pin(atoi(cpu_and_class[0]));
	set_class(cpu_and_class[1]);
	for (uint64_t release_ns = now_ns();;) {
		release_ns = next_release(release_ns, 1013 * US);
		sleep_until(release_ns);
		if (pthread_mutex_trylock(&mutex)) {
			waits++;
			pthread_mutex_lock(&mutex);
		}
		pthread_mutex_unlock(&mutex);
	}
	return NULL;
}

static void begin(void)
{
	pthread_barrier_wait(&gate);
	__atomic_fetch_add(&begun, 1, __ATOMIC_RELAXED);
}

/* They share one sweep, or each would find what the last has read in the cache. */
static void *one_of_crowd(void *unused)
{
	static size_t pages;

	for (begin();;) {
		size_t page = __atomic_fetch_add(&pages, 1, __ATOMIC_RELAXED);
		struct sweep own = { sweep.buffer, page * PAGE % SWEEP };

		read_lines(&own, PAGE);
	}
	return unused;
}

static void *sender(void *unused)
{
	int fds[2], size = PAGE;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) ||
	    setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size)))
		err(1, "socket");
	begin();
	moved(write(fds[0], sweep.buffer, SWEEP));
	return unused;
}

static void start_threads(void *(*run)(void *))
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	nr_threads = number();
	pthread_barrier_init(&gate, NULL, nr_threads + 1);
	for (unsigned int i = 0; i < nr_threads; i++)
		start_thread(run, NULL);
}

static void go(void)
{
	pthread_barrier_wait(&gate);
	while (__atomic_load_n(&begun, __ATOMIC_RELAXED) < nr_threads)
		usleep(10000);
	clock_ns = now_ns();
}

static void run(void)
{
	uint64_t start_ns = now_ns();
	int status;

	if (!fork()) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execvp(words[0], words);
		err(127, "%s", words[0]);
	}
	wait(&status);
	printf("took=%u status=%d\n", (unsigned int)((now_ns() - start_ns) / MS),
	       WIFEXITED(status) ? WEXITSTATUS(status) : 128);
	while (*words)
		words++;
}

static void await_change(void)
{
	struct pollfd watched = { open(word(), O_RDONLY), POLLPRI, 0 };
	char text[32];

	if (read(watched.fd, text, sizeof(text)) < 0)
		err(1, "poll");
	printf("changed=%d\n", poll(&watched, 1, number()));
}

static void play(const char *step)
{
	if (!strcmp(step, "cpu")) {
		pin(number());
	} else if (!strcmp(step, "class")) {
		set_class(word());
	} else if (!strcmp(step, "join")) {
		join(word());
		/* That may have waited for an RCU grace period. */
		clock_ns = now_ns();
	} else if (!strcmp(step, "enter") || !strcmp(step, "leave")) {
		section(*step == 'e');
	} else if (!strcmp(step, "at")) {
		clock_ns = number() * MS;
		if (clock_ns < now_ns())
			errx(1, "the time has passed");
		sleep_until(clock_ns);
	} else if (!strcmp(step, "nap")) {
		sleep_until(length());
	} else if (!strcmp(step, "await")) {
		if (close(open(word(), O_RDONLY)))
			err(1, "await");
		clock_ns = now_ns();
	} else if (!strcmp(step, "poll")) {
		await_change();
	} else if (!strcmp(step, "spin") || !strcmp(step, "yield")) {
		spin(*step == 'y');
	} else if (!strcmp(step, "sections")) {
		sections();
	} else if (!strcmp(step, "steps")) {
		loop();
	} else if (!strcmp(step, "work")) {
		work();
	} else if (!strcmp(step, "lock")) {
		pthread_mutex_lock(&mutex);
	} else if (!strcmp(step, "want")) {
		start_thread(want, words);
		word();
		word();
	} else if (!strcmp(step, "crowd") || !strcmp(step, "senders")) {
		start_threads(*step == 'c' ? one_of_crowd : sender);
	} else if (!strcmp(step, "go")) {
		go();
	} else if (!strcmp(step, "say")) {
		dprintf(STDOUT_FILENO, "said=1\n");
	} else if (!strcmp(step, "run")) {
		run();
	} else {
		errx(2, "no step \"%s\"", step);
	}
}

static int is_one_of(const char *name, const char *names)
{
	const char *found = strstr(names, name);

	return found && (found == names || found[-1] == ' ') && found[strlen(name)] <= ' ';
}

int main(int argc, char **argv)
{
	/* Memory comes first, before the script takes the task to where it is limited. */
	for (int i = 1; i < argc; i++) {
		if (!sweep.buffer && is_one_of(argv[i], "steps work crowd senders"))
			sweep.buffer = map(SWEEP);
		if (sweep.buffer && file < 0 && is_one_of(argv[i], "read write io_uring"))
			file = new_file(&sweep);
	}
	init_mutex(&mutex, PTHREAD_PRIO_INHERIT);
	clock_ns = now_ns();
	for (words = argv + 1; *words;)
		play(word());
	/* Only now, since the first printf() makes traffic of its own. */
	if (rate >= 0)
		printf("rate=%.0f waits=%u\n", rate, waits);
	return 0;
}
