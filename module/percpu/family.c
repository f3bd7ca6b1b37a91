// SPDX-License-Identifier: GPL-2.0-only
/* The section of a process and all that it forks.  Who belongs is decided once, at each fork. */
#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/rculist.h>
#include <linux/vmalloc.h>

#include "compat/tasks.h"
#include "section_book.h"

#define MEMBERS_SIZE (PID_MAX_LIMIT / BITS_PER_BYTE)

/* Keeps apart the founding of a family and the choice of who stands for it. */
static DEFINE_MUTEX(family_mutex);

/**
 * mw_section_enter_family() - open a section for the calling process and all that it goes on
 *   to fork, or nest in it
 * @section: a descriptor's
 * @forks_seen: mw_sections_fork() is called from now on
 *
 * Context: May sleep.
 * Return: as mw_section_open(), or -ENOMEM.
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
	err = mw_section_open(section, task_tgid(current), true);
unlock:
	mutex_unlock(&family_mutex);
	return err;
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
	list_for_each_entry_rcu(section, &mw_section_book.open, node) {
		unsigned long *members = READ_ONCE(section->members);

		if (members && test_bit(parent->tgid, members))
			set_bit(child->pid, members);
		else if (members)
			clear_bit(child->pid, members);
	}
	rcu_read_unlock();
}

static bool has_living_process(const struct mw_section *section)
{
	struct task_struct *task;
	bool lives;

	rcu_read_lock();
	raw_spin_lock_irq(&mw_section_book.lock);
	task = pid_task(section->pid, PIDTYPE_PID);
	raw_spin_unlock_irq(&mw_section_book.lock);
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
	raw_spin_lock_irq(&mw_section_book.lock);
	if (pid && section->depth && section->family)
		pid = xchg(&section->pid, pid);
	raw_spin_unlock_irq(&mw_section_book.lock);
	mutex_unlock(&family_mutex);
	if (pid)
		mw_section_retire(pid);
}
