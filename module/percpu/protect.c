// SPDX-License-Identifier: GPL-2.0-only
/*
 * Protected sections: which are open, and whom they bind.
 *
 * A section is a descriptor's, or it is automatic and lasts while a protected task
 * is on a CPU.  Opening and closing kick the cores that have protected limits to
 * apply.  A core that makes traffic also looks at least once a period, which is
 * how it notices that a descriptor's holder has migrated, stopped or died.
 *
 * sections_lock covers everything here.  It nests inside the run-queue locks.
 */
#include <linux/cpumask.h>
#include <linux/fdtable.h>
#include <linux/ktime.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/spinlock.h>

#include "compat/tasks.h"
#include "kick.h"
#include "protect.h"
#include "trace.h"
#include "types.h"
#include "uapi.h"

/* Both bound a walk that is made with interrupts off. */
#define SECTIONS_MAX 256
#define GENERATIONS_MAX 32

#define LISTED_MAX 64
#define KIND_AUTOMATIC 2

struct automatic {
	u64 since_ns;		/* 0: none is open */
	pid_t pid;
};

static DEFINE_RAW_SPINLOCK(sections_lock);
static LIST_HEAD(sections);
static unsigned int nr_listed, nr_automatic;
static u64 nr_opened, closed_ns;
static struct cpumask subscribers;
static DEFINE_PER_CPU(struct automatic, automatics);

/* An heir that is chosen under it has yet to come here itself. */
static DEFINE_MUTEX(bequest_mutex);

/* Under RCU.  @task is the current one, is not running, or is locked. */
static bool has_file(struct task_struct *task, const struct file *file, int fd)
{
	const struct fdtable *table;

	if (!task->files || fd < 0)
		return false;
	table = rcu_dereference(task->files->fdt);
	return fd < table->max_fds && rcu_access_pointer(table->fd[fd]) == file;
}

static bool is_of_family(const struct mw_section *section, struct task_struct *task)
{
	int i;

	/* An orphan has lost its parents, but not what it inherited from them. */
	if (has_file(task, section->file, section->fd))
		return true;
	for (i = 0; i < GENERATIONS_MAX && task->pid && pid_alive(task); i++) {
		if (task_tgid(task) == section->pid)
			return true;
		task = rcu_dereference(task->real_parent);
	}
	return false;
}

/* NULL if it is dead, and a child has kept the descriptor open. */
static struct task_struct *holder_of(const struct mw_section *section)
{
	struct task_struct *holder = pid_task(section->pid, PIDTYPE_PID);

	if (!holder)
		return NULL;
	if (section->scope == MEMWEIR_SCOPE_THREAD)
		return holder->flags & PF_EXITING ? NULL : holder;
	/* One that exits with the descriptor has yet to pass it on. */
	return section->let_go && !atomic_read(&holder->signal->live) ? NULL : holder;
}

/* Nothing bounds how long a task stays stopped, and it has no deadline to keep. */
static bool is_stopped(struct task_struct *holder)
{
	return task_is_stopped_or_traced(holder) || mw_task_frozen(holder) ||
	       (holder->signal->flags & SIGNAL_STOP_STOPPED);
}

bool mw_protect_any(void)
{
	return READ_ONCE(nr_listed) || READ_ONCE(nr_automatic);
}

/* @task runs on this core, or is about to. */
void mw_protect_look(struct task_struct *task, struct mw_protection *protection)
{
	bool mine = __this_cpu_read(automatics.since_ns), here = false;
	bool open = READ_ONCE(nr_automatic);
	struct mw_section *section;

	if (!mine && READ_ONCE(nr_listed)) {
		rcu_read_lock();
		raw_spin_lock(&sections_lock);
		list_for_each_entry(section, &sections, node) {
			struct task_struct *holder = holder_of(section);
			bool thread = section->scope == MEMWEIR_SCOPE_THREAD;

			if (!holder || is_stopped(holder))
				continue;
			open = true;
			mine = thread ? holder == task : is_of_family(section, task);
			if (mine)
				break;
			/*
			 * A thread keeps its core while it sleeps, as it may be waiting
			 * for a GPU.  A shell that waits for its children does not.
			 */
			here |= task_cpu(holder) == smp_processor_id() &&
				(thread || task_is_running(holder));
		}
		raw_spin_unlock(&sections_lock);
		rcu_read_unlock();
	}
	protection->groups = open && !mine;
	protection->core = open && !mine && !here;
}

void mw_protect_subscribe(bool subscribe)
{
	if (subscribe)
		cpumask_set_cpu(smp_processor_id(), &subscribers);
	else
		cpumask_clear_cpu(smp_processor_id(), &subscribers);
	/* Pairs with kick_subscribers(): it sees our bit, or we see its section. */
	smp_mb();
}

static void kick_subscribers(bool self_too)
{
	unsigned int cpu, self;

	/* Pairs with mw_protect_subscribe(). */
	smp_mb();
	/* Or a hold could preempt us between claiming a kick and sending it. */
	self = get_cpu();
	for_each_cpu(cpu, &subscribers)
		if (cpu != self || self_too)
			mw_kick(cpu);
	put_cpu();
}

/* A protected @task takes this CPU, or the last one leaves it.  Does not kick this CPU. */
void mw_protect_automatic(bool open, struct task_struct *task)
{
	struct automatic *automatic = this_cpu_ptr(&automatics);
	u64 now_ns = ktime_get_mono_fast_ns(), open_ns = now_ns - automatic->since_ns;
	bool alone;

	raw_spin_lock(&sections_lock);
	WRITE_ONCE(nr_automatic, nr_automatic + (open ? 1 : -1));
	alone = nr_automatic == open;
	nr_opened += open;
	closed_ns += open ? 0 : open_ns;
	automatic->since_ns = open ? now_ns : 0;
	raw_spin_unlock(&sections_lock);

	if (alone)
		kick_subscribers(false);
	if (open) {
		automatic->pid = task->pid;
		trace_memweir_section_enter(task, KIND_AUTOMATIC);
	} else {
		trace_memweir_section_leave(automatic->pid, open_ns);
	}
}

static int find_fd(const struct file *file)
{
	int fd, found = -1;

	rcu_read_lock();
	for (fd = 0; found < 0 && fd < rcu_dereference(current->files->fdt)->max_fds; fd++)
		if (has_file(current, file, fd))
			found = fd;
	rcu_read_unlock();
	return found;
}

int mw_section_enter(struct mw_section *section, unsigned long scope, const struct file *file)
{
	struct pid *pid = scope == MEMWEIR_SCOPE_THREAD ? task_pid(current) : task_tgid(current);
	int fd = scope == MEMWEIR_SCOPE_FAMILY ? find_fd(file) : -1;
	bool outermost = false;
	int err = 0;

	if (scope != MEMWEIR_SCOPE_THREAD && scope != MEMWEIR_SCOPE_FAMILY)
		return -EINVAL;

	raw_spin_lock_irq(&sections_lock);
	if (section->depth) {
		if (section->pid != pid || section->scope != scope)
			err = -EBUSY;
		else if (section->depth == UINT_MAX)
			err = -EOVERFLOW;
	} else if (nr_listed == SECTIONS_MAX) {
		err = -ENOSPC;
	} else {
		section->pid = get_pid(pid);
		section->scope = scope;
		section->file = file;
		section->fd = fd;
		section->let_go = false;
		section->since_ns = ktime_get_ns();
		list_add_tail(&section->node, &sections);
		WRITE_ONCE(nr_listed, nr_listed + 1);
		nr_opened++;
		outermost = true;
	}
	if (!err)
		section->depth++;
	raw_spin_unlock_irq(&sections_lock);

	if (outermost) {
		kick_subscribers(true);
		trace_memweir_section_enter(current, scope);
	}
	return err;
}

int mw_section_leave(struct mw_section *section, bool all)
{
	struct pid *pid = NULL;
	u64 open_ns = 0;
	int err = 0;

	raw_spin_lock_irq(&sections_lock);
	if (!section->depth) {
		err = -EINVAL;
	} else if (all || !--section->depth) {
		pid = section->pid;
		open_ns = ktime_get_ns() - section->since_ns;
		closed_ns += open_ns;
		list_del(&section->node);
		WRITE_ONCE(nr_listed, nr_listed - 1);
	}
	raw_spin_unlock_irq(&sections_lock);

	if (pid) {
		kick_subscribers(true);
		trace_memweir_section_leave(pid_nr(pid), open_ns);
		put_pid(pid);
	}
	return err;
}

static struct pid *find_heir(const struct mw_section *section)
{
	struct task_struct *process;
	struct pid *heir = NULL;

	rcu_read_lock();
	for_each_process(process) {
		task_lock(process);
		if (has_file(process, section->file, section->fd))
			heir = get_pid(task_tgid(process));
		task_unlock(process);
		if (heir)
			break;
	}
	rcu_read_unlock();
	return heir;
}

/* The caller has closed the descriptor.  A family's holder that exits gets an heir. */
void mw_section_bequeath(struct mw_section *section)
{
	struct pid *ours = task_tgid(current), *heir = NULL;

	if (READ_ONCE(section->scope) != MEMWEIR_SCOPE_FAMILY)
		return;
	mutex_lock(&bequest_mutex);
	if (READ_ONCE(section->pid) == ours && (current->flags & PF_EXITING))
		heir = find_heir(section);
	raw_spin_lock_irq(&sections_lock);
	if (section->depth && section->pid == ours) {
		section->let_go = !heir;
		if (heir)
			swap(section->pid, heir);
	}
	raw_spin_unlock_irq(&sections_lock);
	mutex_unlock(&bequest_mutex);
	put_pid(heir);
}

void mw_protect_totals(struct mw_section_totals *totals)
{
	struct mw_section *section;
	unsigned int cpu;
	u64 now_ns;

	rcu_read_lock();
	raw_spin_lock_irq(&sections_lock);
	now_ns = ktime_get_ns();
	totals->count = nr_opened;
	totals->open_ns = closed_ns;
	totals->holders = 0;
	list_for_each_entry(section, &sections, node) {
		totals->open_ns += now_ns - section->since_ns;
		totals->holders += !!holder_of(section);
	}
	for_each_possible_cpu(cpu)
		if (per_cpu(automatics, cpu).since_ns)
			totals->open_ns += mw_max(now_ns - per_cpu(automatics, cpu).since_ns, 0);
	raw_spin_unlock_irq(&sections_lock);
	rcu_read_unlock();
}

/* "PID:AGE_USEC ..." of the oldest sections that descriptors hold. */
int mw_protect_list(char *text, size_t size)
{
	u64 since_ns[LISTED_MAX], now_ns;
	struct mw_section *section;
	int i, count = 0, length = 0;
	pid_t pids[LISTED_MAX];

	rcu_read_lock();
	raw_spin_lock_irq(&sections_lock);
	list_for_each_entry(section, &sections, node) {
		if (count == LISTED_MAX || !holder_of(section))
			continue;
		pids[count] = pid_vnr(section->pid);
		since_ns[count++] = section->since_ns;
	}
	raw_spin_unlock_irq(&sections_lock);
	rcu_read_unlock();

	now_ns = ktime_get_ns();
	for (i = 0; i < count; i++)
		length += scnprintf(text + length, size - length, "%s%d:%llu", i ? " " : "",
				    pids[i], mw_div(now_ns - since_ns[i], NSEC_PER_USEC));
	return length;
}
