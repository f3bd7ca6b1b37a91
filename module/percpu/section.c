// SPDX-License-Identifier: GPL-2.0-only
/*
 * Protected sections: which are open, and whom they bind.
 *
 * A thread's section lasts until it leaves or dies.  A family's lasts while its file
 * is open, and who belongs to the family is decided once, at each fork.  An automatic
 * one lasts while a protected task is on a CPU.
 *
 * Opening and closing kick the cores that have protected limits to apply.  A core
 * that makes traffic also looks at least once a period, which is how it notices
 * that a section's task has migrated, stopped or died.
 *
 * sections_lock covers changes and totals, and nests inside the run-queue locks.
 * Those who only look use RCU.  A section may be entered again while a reader is
 * still on it, so it goes to the front: that reader may see some twice, but misses none.
 */
#include <linux/cpumask.h>
#include <linux/ktime.h>
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

#include "compat/tasks.h"
#include "kick.h"
#include "section.h"
#include "trace.h"
#include "types.h"
#include "uapi.h"

/* Bounds a walk that is made with interrupts off. */
#define SECTIONS_MAX 256

#define LISTED_MAX 64
#define KIND_AUTOMATIC 2
#define MEMBERS_SIZE (PID_MAX_LIMIT / BITS_PER_BYTE)

struct mw_section {
	struct list_head node;
	struct pid *pid;	/* its thread, or the process that stands for its family */
	bool family;
	unsigned int depth;
	u64 since_ns;		/* 0: it has never been open */
	unsigned long *members;	/* a bit for each PID; NULL where forks cannot be seen */
	struct rcu_head rcu;
};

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

/* Keeps apart the founding of a family and the choice of who stands for it. */
static DEFINE_MUTEX(family_mutex);

static bool is_member(const struct mw_section *section, struct task_struct *task)
{
	const unsigned long *members = READ_ONCE(section->members);

	return members ? test_bit(task->tgid, members) :
			 mw_task_descends_from(task, READ_ONCE(section->pid));
}

/* Under RCU.  @task is the section's. */
static bool lasts(const struct mw_section *section, const struct task_struct *task)
{
	return READ_ONCE(section->family) || (task && !(task->flags & PF_EXITING));
}

/**
 * mw_sections_any() - whether any section may be open
 *
 * Context: Any.
 */
bool mw_sections_any(void)
{
	return READ_ONCE(nr_listed) || READ_ONCE(nr_automatic);
}

/**
 * mw_sections_look() - find what the open sections mean for a task
 * @task: runs on this core, or is about to
 * @effect: gets the answer
 *
 * Context: Interrupts off.  Takes no lock.
 */
void mw_sections_look(struct task_struct *task, struct mw_section_effect *effect)
{
	bool mine = __this_cpu_read(automatics.since_ns), here = false;
	bool open = READ_ONCE(nr_automatic);
	struct mw_section *section;

	if (!mine && READ_ONCE(nr_listed)) {
		rcu_read_lock();
		list_for_each_entry_rcu(section, &sections, node) {
			struct task_struct *its = pid_task(READ_ONCE(section->pid), PIDTYPE_PID);
			bool family = READ_ONCE(section->family);

			/* Nothing bounds how long a task is stopped, and it has no deadline. */
			if (!lasts(section, its) || (its && mw_task_stopped(its)))
				continue;
			open = true;
			mine = family ? is_member(section, task) : its == task;
			if (mine)
				break;
			/*
			 * A thread keeps its core while it sleeps, as it may be waiting
			 * for a GPU.  A shell that waits for its children does not.
			 */
			here |= its && task_cpu(its) == smp_processor_id() &&
				(!family || task_is_running(its));
		}
		rcu_read_unlock();
	}
	effect->groups = open && !mine;
	effect->core = open && !mine && !here;
}

/**
 * mw_sections_fork() - decide to which families a new task belongs
 * @parent: the task that forks
 * @child: which may have the PID of a dead member
 *
 * Context: Any.  Before the child first runs.
 */
void mw_sections_fork(struct task_struct *parent, struct task_struct *child)
{
	struct mw_section *section;

	rcu_read_lock();
	list_for_each_entry_rcu(section, &sections, node) {
		unsigned long *members = READ_ONCE(section->members);

		if (members && test_bit(parent->tgid, members))
			set_bit(child->pid, members);
		else if (members)
			clear_bit(child->pid, members);
	}
	rcu_read_unlock();
}

/**
 * mw_sections_subscribe() - have this core kicked when a section opens or closes
 * @subscribe: or no longer
 *
 * Context: Interrupts off.
 */
void mw_sections_subscribe(bool subscribe)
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

	/* Pairs with mw_sections_subscribe(). */
	smp_mb();
	/* Or a hold could preempt us between claiming a kick and sending it. */
	self = get_cpu();
	for_each_cpu(cpu, &subscribers)
		if (cpu != self || self_too)
			mw_kick(cpu);
	put_cpu();
}

/**
 * mw_sections_automatic() - open or close this core's automatic section
 * @open: a protected task takes the CPU, or else the last one leaves it
 * @task: the one that takes it
 *
 * Context: Interrupts off.  Safe under a run-queue lock, as it does not kick this core.
 */
void mw_sections_automatic(bool open, struct task_struct *task)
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

static int enter(struct mw_section *section, struct pid *pid, bool family)
{
	bool outermost = false;
	int err = 0;

	raw_spin_lock_irq(&sections_lock);
	if (section->depth) {
		if (section->pid != pid || section->family != family)
			err = -EBUSY;
		else if (section->depth == UINT_MAX)
			err = -EOVERFLOW;
	} else if (nr_listed == SECTIONS_MAX) {
		err = -ENOSPC;
	} else {
		WRITE_ONCE(section->pid, get_pid(pid));
		WRITE_ONCE(section->family, family);
		section->since_ns = ktime_get_ns();
		list_add_rcu(&section->node, &sections);
		WRITE_ONCE(nr_listed, nr_listed + 1);
		nr_opened++;
		outermost = true;
	}
	if (!err)
		section->depth++;
	raw_spin_unlock_irq(&sections_lock);

	if (outermost) {
		kick_subscribers(true);
		trace_memweir_section_enter(current,
					    family ? MEMWEIR_SCOPE_FAMILY : MEMWEIR_SCOPE_THREAD);
	}
	return err;
}

/**
 * mw_section_enter() - open a section for the calling thread, or nest in it
 * @section: a descriptor's
 *
 * Context: Process context.  Does not sleep.
 * Return: 0, -EBUSY if it is another's, -ENOSPC or -EOVERFLOW.
 */
int mw_section_enter(struct mw_section *section)
{
	return enter(section, task_pid(current), false);
}

/**
 * mw_section_enter_family() - the same for the calling process, and all that it goes on to
 *   fork
 * @section: a descriptor's
 * @forks_seen: mw_sections_fork() is called from now on
 *
 * Context: May sleep.
 * Return: as mw_section_enter(), or -ENOMEM.
 */
int mw_section_enter_family(struct mw_section *section, bool forks_seen)
{
	int err = -ENOMEM;

	mutex_lock(&family_mutex);
	if (forks_seen && !READ_ONCE(section->depth)) {
		unsigned long *members = section->members ?: vmalloc(MEMBERS_SIZE);

		if (!members)
			goto unlock;
		memset(members, 0, MEMBERS_SIZE);
		set_bit(current->tgid, members);
		smp_wmb();	/* a reader that finds the bits finds them cleared */
		WRITE_ONCE(section->members, members);
	}
	err = enter(section, task_tgid(current), true);
unlock:
	mutex_unlock(&family_mutex);
	return err;
}

/*
 * After a kick.  @pid is no longer a section's, but a reader may still have it.  The kernel
 * keeps it for a grace period after its task is gone, so only a late leaver has to wait.
 */
static __always_inline void retire(struct pid *pid)
{
	if (unlikely(!mw_pid_in_use(pid)))
		synchronize_rcu();
	put_pid(pid);
}

/**
 * mw_section_leave() - undo one entering
 * @section: a descriptor's
 *
 * Context: Process context.  Sleeps only if the section's task is dead.
 * Return: 0, or -EINVAL if it is not open.
 */
int mw_section_leave(struct mw_section *section)
{
	struct pid *pid;
	u64 open_ns;
	int err;

	raw_spin_lock_irq(&sections_lock);
	err = section->depth ? 0 : -EINVAL;
	if (err || --section->depth) {
		raw_spin_unlock_irq(&sections_lock);
		return err;
	}
	open_ns = ktime_get_ns() - section->since_ns;
	closed_ns += open_ns;
	pid = section->pid;
	WRITE_ONCE(section->pid, NULL);
	list_del_rcu(&section->node);
	WRITE_ONCE(nr_listed, nr_listed - 1);
	raw_spin_unlock_irq(&sections_lock);

	kick_subscribers(true);
	trace_memweir_section_leave(pid_nr(pid), open_ns);
	retire(pid);
	return 0;
}

static bool has_living_process(const struct mw_section *section)
{
	struct task_struct *task;
	bool lives;

	rcu_read_lock();
	raw_spin_lock_irq(&sections_lock);
	task = pid_task(section->pid, PIDTYPE_PID);
	raw_spin_unlock_irq(&sections_lock);
	lives = task && mw_process_lives(task);
	rcu_read_unlock();
	return lives;
}

/* With a reference; NULL if all are dead. */
static struct pid *find_living(const unsigned long *members)
{
	struct pid *found = NULL;
	unsigned long nr;

	for_each_set_bit(nr, members, PID_MAX_LIMIT) {
		struct task_struct *task;
		struct pid *pid;

		rcu_read_lock();
		pid = find_pid_ns(nr, &init_pid_ns);
		task = pid_task(pid, PIDTYPE_PID);
		if (task && task->tgid == nr && mw_process_lives(task))
			found = get_pid(pid);
		rcu_read_unlock();
		if (found)
			break;
		cond_resched();
	}
	return found;
}

/**
 * mw_section_pass_on() - let a living member stand for a family whose process has died
 * @section: a descriptor's
 *
 * Context: May sleep.  Whenever a descriptor of the section is closed.
 */
void mw_section_pass_on(struct mw_section *section)
{
	struct pid *pid = NULL;

	if (!READ_ONCE(section->members))
		return;
	/* A member that is chosen under the mutex has yet to come here as it exits. */
	mutex_lock(&family_mutex);
	if (!has_living_process(section))
		pid = find_living(section->members);
	raw_spin_lock_irq(&sections_lock);
	if (pid && section->depth && section->family)
		pid = xchg(&section->pid, pid);
	raw_spin_unlock_irq(&sections_lock);
	mutex_unlock(&family_mutex);
	if (pid) {
		kick_subscribers(true);
		retire(pid);
	}
}

/**
 * mw_section_create() - make a section that is not open
 *
 * Context: May sleep.
 * Return: the section, or NULL.
 */
struct mw_section *mw_section_create(void)
{
	return kzalloc(sizeof(struct mw_section), GFP_KERNEL);
}

static void free_section(struct rcu_head *rcu)
{
	struct mw_section *section = container_of(rcu, struct mw_section, rcu);

	/* Before 3.10, which has no members, not even NULL may be freed here. */
	if (section->members)
		vfree(section->members);
	kfree(section);
}

/**
 * mw_section_destroy() - end a section, however deeply it was entered, and free it
 * @section: a descriptor's
 *
 * Context: May sleep.  Once its file has no other user.
 */
void mw_section_destroy(struct mw_section *section)
{
	section->depth = min(section->depth, 1U);
	mw_section_leave(section);
	if (section->since_ns)
		call_rcu(&section->rcu, free_section);
	else
		free_section(&section->rcu);
}

/**
 * mw_sections_totals() - count and time the sections
 * @totals: gets the counts
 *
 * Context: Process context.
 */
void mw_sections_totals(struct mw_section_totals *totals)
{
	struct mw_section *section;
	unsigned int cpu;
	u64 now_ns;

	rcu_read_lock();
	raw_spin_lock_irq(&sections_lock);
	now_ns = ktime_get_ns();
	totals->count = nr_opened;
	totals->open_ns = closed_ns;
	totals->open = 0;
	list_for_each_entry(section, &sections, node) {
		totals->open_ns += now_ns - section->since_ns;
		totals->open += lasts(section, pid_task(section->pid, PIDTYPE_PID));
	}
	for_each_possible_cpu(cpu)
		if (per_cpu(automatics, cpu).since_ns)
			totals->open_ns += mw_max(now_ns - per_cpu(automatics, cpu).since_ns, 0);
	raw_spin_unlock_irq(&sections_lock);
	rcu_read_unlock();
}

/**
 * mw_sections_list() - print "PID:AGE_USEC ..." of the oldest sections of descriptors
 * @text: where to
 * @size: of @text
 *
 * Context: Process context.
 * Return: the length.
 */
int mw_sections_list(char *text, size_t size)
{
	u64 since_ns[LISTED_MAX], now_ns;
	struct mw_section *section;
	int i, count = 0, length = 0;
	pid_t pids[LISTED_MAX];

	rcu_read_lock();
	raw_spin_lock_irq(&sections_lock);
	list_for_each_entry_reverse(section, &sections, node) {
		if (count == LISTED_MAX || !lasts(section, pid_task(section->pid, PIDTYPE_PID)))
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

/**
 * mw_sections_exit() - wait until the last section is freed
 *
 * Context: May sleep.  After the device is gone.
 */
void mw_sections_exit(void)
{
	rcu_barrier();
}
