// SPDX-License-Identifier: GPL-2.0-only
/* writers MODE: loads with a known number of events, which it prints.  See rings.sh. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <memweir/trace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREADS 8

static long events = 1000, written;
static pthread_barrier_t barrier;

/* The second argument lets a reader see that a record is whole. */
static void write_events(void)
{
	for (long i = 0; i < events; i++) {
		if (i % 8)
			MEMWEIR_INFO("count", "%ld %ld", i, 3 * i);
		else
			MEMWEIR_INFO("count", "%ld %ld %s", i, 3 * i, "a longer record");
	}
	__atomic_fetch_add(&written, events, __ATOMIC_RELAXED);
}

static void *writer(void *together)
{
	memweir_thread_name("writer");
	if (together)
		pthread_barrier_wait(together);
	write_events();
	if (together)
		pthread_barrier_wait(together);
	return NULL;
}

static void side_by_side(void)
{
	pthread_t thread[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread[i], NULL, writer, &barrier);
	for (int i = 0; i < THREADS; i++)
		pthread_join(thread[i], NULL);
}

static void one_after_another(void)
{
	pthread_t thread;

	for (int i = 0; i < 5 * THREADS; i++) {
		pthread_create(&thread, NULL, writer, NULL);
		pthread_join(thread, NULL);
	}
}

static void on_timer(int number)
{
	MEMWEIR_INFO("handler", "%d %d", number, 3 * number);
	__atomic_fetch_add(&written, 1, __ATOMIC_RELAXED);
}

static void under_signals(void)
{
	const struct itimerval often = { { 0, 50 }, { 0, 50 } };

	signal(SIGALRM, on_timer);
	setitimer(ITIMER_REAL, &often, NULL);
	write_events();
	signal(SIGALRM, SIG_IGN);
}

static void with_child(void)
{
	write_events();
	if (fork() == 0) {
		MEMWEIR_INFO("count", "not started");
		if (memweir_trace_start(NULL))
			_exit(1);
		write_events();
		_exit(0);
	}
	wait(NULL);
	written += events;
	write_events();
}

/* Each event's time must lie between the clock readings that its neighbours carry. */
static void with_clock(void)
{
	struct timespec now;

	for (; written < events; written++) {
		if (written % 1000 == 0)
			usleep(300);
		clock_gettime(CLOCK_MONOTONIC, &now);
		MEMWEIR_INFO("clock", "%ld.%09ld", (long)now.tv_sec, now.tv_nsec);
	}
}

/* The kernel kills us for any system call but the last.  Some clocks need one, too. */
static void without_system_calls(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { 5, rules };

	memweir_thread_name("strict");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		exit(1);
	write_events();
	_exit(0);
}

static void *consumer(void *unused)
{
	for (long i = 0; i < events; i++)
		MEMWEIR_FLOW_END("job", i);
	return unused;
}

static void with_flows(void)
{
	pthread_t thread;

	for (long i = 0; i < events; i++)
		MEMWEIR_FLOW_BEGIN("job", i);
	pthread_create(&thread, NULL, consumer, NULL);
	pthread_join(thread, NULL);
	written = 2 * events;
}

static void with_long_values(void)
{
	static char text[5000];
	static int numbers[5000];

	memset(text, 'x', sizeof(text) - 1);
	MEMWEIR_INFO("long", "%s %s %s %d", text, text, text, 7);
	MEMWEIR_ARRAY("many", numbers, 5000);
	MEMWEIR_INFO("odd", "%s", "a,\"b\"\n\033[31m");
}

int main(int argc, char **argv)
{
	struct memweir_trace_options options = { .flags = MEMWEIR_TRACE_IN_CORE };
	const char *mode = argv[1];

	if (argc != 5)
		return 2;
	events = atol(argv[2]);
	options.rings = atoi(argv[3]);
	options.ring_kib = atoi(argv[4]);
	if (memweir_trace_start(&options)) {
		perror("start");
		return 1;
	}

	if (!strcmp(mode, "threads"))
		side_by_side();
	else if (!strcmp(mode, "churn"))
		one_after_another();
	else if (!strcmp(mode, "signals"))
		under_signals();
	else if (!strcmp(mode, "fork"))
		with_child();
	else if (!strcmp(mode, "clock"))
		with_clock();
	else if (!strcmp(mode, "strict"))
		without_system_calls();
	else if (!strcmp(mode, "flow"))
		with_flows();
	else if (!strcmp(mode, "long"))
		with_long_values();
	else
		write_events();
	printf("%ld\n", written);
	fflush(stdout);

	if (!strcmp(mode, "kill"))
		raise(SIGKILL);
	if (!strcmp(mode, "segv"))
		*(volatile int *)argv[argc] = 0;
	return 0;
}
