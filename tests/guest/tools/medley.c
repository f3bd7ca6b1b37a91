// SPDX-License-Identifier: GPL-2.0-only
/*
 * medley plan SEED            prints the settings that the scene wants, and its cast as comments
 * medley play SEED FOLDER     plays it; FOLDER has the cgroups "partner" and "batch"
 *
 * A scene that is drawn from SEED.  CPU 0 has a critical loop, and CPU 1 a partner that shares a
 * lock with it.  CPU 2 has hogs and two light tasks, some of which share locks too.  After the
 * loop's last step it hangs in a section.  The tasks measure for themselves:
 *
 *   critical, urgent, casual   the worst step of the loop, and of the real-time and the normal
 *                              light task; us.  For a SCHED_DEADLINE loop that spins, its CPU
 *                              time: the kernel stops it on top of that, to repay its runtime
 *   steps                      the fewest that any of those made
 *   usual                      KiB/s of all on CPU 2, over 100 ms of the loop
 *   bound                      the same in 7 ms of the hang, from 1 ms on
 *   freed                      the same in 20 ms of it, from 15 ms on
 */
#define _GNU_SOURCE
#include <memweir/protect.h>
#include <signal.h>
#include <sys/wait.h>

#include "cast.h"

/* In ms from the start.  The longest step that can be is over before the hang. */
#define SETTLED 10
#define LAST_STEP 90
#define HANGS 110
#define END 145

#define MOST_TASKS 8
#define LOCKED_BYTES (16 * KIB)

enum role { CRITICAL, PARTNER, URGENT, CASUAL, HOG };
enum lock { NONE, PI, MUTEX, SPINLOCK, PIPE, TMPFS };

static const char * const role_names[] = { "critical", "partner", "urgent", "casual", "hog" };
static const char * const lock_names[] = { "none", "pi", "mutex", "spinlock", "pipe", "file" };

struct task {
	enum role role;
	enum lock lock;
	char class[16];
	unsigned int in_kernel, period_us, kib, steps;
	uint64_t worst_ns;
};

/* The loop and its partner have one set, and the tasks of CPU 2 another. */
struct locks {
	pthread_mutex_t pi, mutex;
	pthread_spinlock_t spinlock;
	int pipe[2], file;
};

static struct scene {
	struct task tasks[MOST_TASKS];
	struct locks locks[2];
	unsigned int nr_tasks, is_automatic, work_us, is_group[2], limit, protected_limit;
	unsigned int kib_by_ms[END];
	pthread_barrier_t ready;
	uint64_t start_ns;
} *scene;

static struct sweep sweep;

static struct task *add_task(enum role role, enum lock lock)
{
	struct task *task = &scene->tasks[scene->nr_tasks++];

	task->role = role;
	task->lock = lock;
	strcpy(task->class, "normal");
	return task;
}

static void draw_real_time(struct task *task, int least, int most)
{
	const char *policy = draw(0, 1) ? "fifo" : "rr";

	sprintf(task->class, "%s:%u", policy, draw(least, most));
}

static void draw_fair(struct task *task)
{
	unsigned int choice = draw(0, 3);

	if (choice < 2)
		sprintf(task->class, "nice:%d", (int)draw(0, 21) - 2);
	else
		strcpy(task->class, choice == 2 ? "batch" : "idle");
}

static void draw_scene(const char *seed)
{
	struct task *task;

	seed_draws(seed);
	scene->is_automatic = draw(0, 1);
	scene->is_group[0] = draw(0, 1);
	scene->is_group[1] = draw(0, 1);
	scene->limit = draw(80, 200);
	scene->protected_limit = draw(20, 30);
	scene->work_us = draw(30, 400);

	task = add_task(CRITICAL, draw(PI, TMPFS));
	task->period_us = draw(2100, 4000);
	/* A deadline task could not hang for longer than its runtime, so it hangs as FIFO. */
	if (draw(0, 2))
		draw_real_time(task, 80, 98);
	else
		strcpy(task->class, "deadline");
	draw_fair(add_task(PARTNER, task->lock));

	/* Both use less than an equal share of the protected limit. */
	task = add_task(URGENT, draw(NONE, PI));
	draw_real_time(task, 1, 79);
	task->period_us = draw(1500, 3000);
	task->kib = draw(1, 4);
	task = add_task(CASUAL, NONE);
	task->period_us = draw(6000, 9000);
	task->kib = draw(4, 16);

	for (int hogs = draw(1, MOST_TASKS - scene->nr_tasks); hogs; hogs--) {
		task = add_task(HOG, draw(NONE, MUTEX));
		task->in_kernel = draw(0, 1);
		draw_fair(task);
	}
}

static void print_plan(void)
{
	enum lock lock = scene->tasks[CRITICAL].lock;

	printf("automatic=%u partner_group=%u batch_group=%u limit=%u protected=%u unseen=%d\n",
	       scene->is_automatic, scene->is_group[0], scene->is_group[1], scene->limit,
	       scene->protected_limit, lock == MUTEX || lock == SPINLOCK);
	for (struct task *task = scene->tasks; task < scene->tasks + scene->nr_tasks; task++) {
		printf("# %-8s %-8s lock %s", role_names[task->role], task->class,
		       lock_names[task->lock]);
		if (task->period_us)
			printf(", each %u us", task->period_us);
		if (task->kib)
			printf(", %u KiB", task->kib);
		puts(task->in_kernel ? ", in the kernel" : "");
	}
}

static void make_locks(struct locks *locks)
{
	init_mutex(&locks->pi, PTHREAD_PRIO_INHERIT);
	init_mutex(&locks->mutex, PTHREAD_PRIO_NONE);
	pthread_spin_init(&locks->spinlock, PTHREAD_PROCESS_SHARED);
	locks->file = open("/tmp", O_TMPFILE | O_RDWR, 0600);
	if (locks->file < 0 || pipe2(locks->pipe, O_NONBLOCK))
		err(1, "locks");
}

static uint64_t at_ms(unsigned int ms)
{
	return scene->start_ns + ms * MS;
}

static void count(size_t bytes)
{
	uint64_t ms = (now_ns() - scene->start_ns) / MS;

	if (ms < END)
		__atomic_fetch_add(&scene->kib_by_ms[ms], bytes / KIB, __ATOMIC_RELAXED);
}

/* In the kernel, the page that is read into stays in the cache, so payload is traffic there too. */
static void make_traffic(const struct task *task, size_t bytes, int file)
{
	static char page[PAGE];

	for (size_t part; bytes; bytes -= part) {
		part = bytes < PAGE ? bytes : PAGE;
		if (!task->in_kernel)
			read_lines(&sweep, part);
		else if (pread(file, page, part, cold(&sweep, part) - sweep.buffer) < 0)
			err(1, "read");
		if (task->role > PARTNER)
			count(part);
	}
}

/* Moves @bytes with the task's lock held, by itself or by the kernel. */
static void use_lock(const struct task *task, size_t bytes, int file)
{
	struct locks *locks = &scene->locks[task->role > PARTNER];
	pthread_mutex_t *mutex = task->lock == PI ? &locks->pi : &locks->mutex;
	size_t size = bytes ? bytes : 1;

	switch (task->lock) {
	case NONE:
		make_traffic(task, bytes, file);
		break;
	case PI:
	case MUTEX:
		pthread_mutex_lock(mutex);
		make_traffic(task, bytes, file);
		pthread_mutex_unlock(mutex);
		break;
	case SPINLOCK:
		take_spinlock(&locks->spinlock);
		make_traffic(task, bytes, file);
		pthread_spin_unlock(&locks->spinlock);
		break;
	case PIPE:
		/* Each may find it full or empty through the other. */
		(void)!write(locks->pipe[1], cold(&sweep, size), size);
		(void)!read(locks->pipe[0], cold(&sweep, size), size);
		break;
	case TMPFS:
		if (pwrite(locks->file, cold(&sweep, size), size, 0) < 0)
			err(1, "write");
	}
}

static void section(int device, int enters)
{
	if (device >= 0 && (enters ? memweir_protect_enter(device) : memweir_protect_leave(device)))
		err(1, MEMWEIR_DEVICE);
}

static uint64_t cpu_time_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void loop(struct task *task, int device)
{
	int overruns = task->lock == SPINLOCK && !strcmp(task->class, "deadline");
	uint64_t release_ns = at_ms(SETTLED), period_ns = task->period_us * US;

	while ((release_ns = next_release(release_ns, period_ns)) < at_ms(LAST_STEP)) {
		uint64_t used_ns = overruns ? cpu_time_ns() : 0, took_ns;

		sleep_until(release_ns);
		section(device, 1);
		if (task->role == CRITICAL)
			spin_until(release_ns + scene->work_us * US);
		use_lock(task, task->kib * KIB, -1);
		took_ns = overruns ? cpu_time_ns() - used_ns : now_ns() - release_ns;
		if (took_ns > task->worst_ns)
			task->worst_ns = took_ns;
		section(device, 0);
		task->steps++;
	}
}

static void hang(int device)
{
	set_class("fifo:80");
	sleep_until(at_ms(HANGS));
	section(device, 1);
	spin_until(at_ms(END));
	section(device, 0);
	set_class("normal");
}

static void play(struct task *task)
{
	int device = -1, file = -1;

	pin(task->role > PARTNER ? 2 : task->role);
	sweep.buffer = map(SWEEP);
	if (task->in_kernel)
		file = new_file(&sweep);
	if (task->role == CRITICAL && !scene->is_automatic)
		device = memweir_protect_open();
	if (task->role != CRITICAL)
		join(task->role == PARTNER ? "partner" : "batch");
	pthread_barrier_wait(&scene->ready);
	pthread_barrier_wait(&scene->ready);
	set_class(task->class);
	sleep_until(at_ms(0));

	if (task->period_us)
		loop(task, device);
	if (task->role == CRITICAL)
		hang(device);
	while (task->role == PARTNER && now_ns() < at_ms(HANGS)) {
		use_lock(task, LOCKED_BYTES, file);
		usleep(40);
	}
	while (task->role == HOG && now_ns() < at_ms(END)) {
		use_lock(task, LOCKED_BYTES, file);
		make_traffic(task, LOCKED_BYTES, file);
	}
	/* An exit keeps its CPU for 300 us, limit or no limit. */
	sleep_until(at_ms(END));
}

static unsigned int rate(unsigned int from_ms, unsigned int span_ms)
{
	uint64_t kib = 0;

	for (unsigned int ms = from_ms; ms < from_ms + span_ms; ms++)
		kib += scene->kib_by_ms[ms];
	return kib * 1000 / span_ms;
}

static void report(void)
{
	unsigned int steps = ~0U;

	for (struct task *task = scene->tasks; task < scene->tasks + scene->nr_tasks; task++) {
		if (!task->period_us)
			continue;
		printf("%s=%u ", role_names[task->role], (unsigned int)(task->worst_ns / US));
		if (task->steps < steps)
			steps = task->steps;
	}
	printf("steps=%u usual=%u bound=%u freed=%u\n", steps, rate(SETTLED, HANGS - SETTLED),
	       rate(HANGS + 1, 7), rate(HANGS + 15, 20));
}

int main(int argc, char **argv)
{
	pthread_barrierattr_t attr;
	int status, failed = 0;

	if (argc < 3)
		errx(2, "usage: medley plan SEED | play SEED FOLDER");
	scene = mmap(NULL, sizeof(*scene), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	draw_scene(argv[2]);
	if (argc == 3) {
		print_plan();
		return 0;
	}
	if (chdir(argv[3]))
		err(1, "%s", argv[3]);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	make_locks(&scene->locks[0]);
	make_locks(&scene->locks[1]);
	pthread_barrierattr_init(&attr);
	pthread_barrierattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&scene->ready, &attr, scene->nr_tasks + 1);
	/* In case a task fails before the barrier. */
	alarm(10);
	for (unsigned int i = 0; i < scene->nr_tasks; i++) {
		if (!fork()) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			play(&scene->tasks[i]);
			return 0;
		}
	}
	pthread_barrier_wait(&scene->ready);
	/* On a window's edge, once the debt of starting up is repaid. */
	scene->start_ns = (now_ns() / MS + 100) * MS;
	pthread_barrier_wait(&scene->ready);
	while (wait(&status) > 0)
		failed |= status;
	report();
	return !!failed;
}
