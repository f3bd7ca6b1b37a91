// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs shows of the sections. */
#include <linux/ktime.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "section_book.h"
#include "types.h"

#define LISTED_MAX 64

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
	raw_spin_lock_irq(&mw_section_book.lock);
	now_ns = ktime_get_ns();
	totals->count = mw_section_book.nr_opened;
	totals->open_ns = mw_section_book.closed_ns;
	totals->overdue = mw_section_book.nr_overdue;
	totals->open = 0;
	list_for_each_entry(section, &mw_section_book.open, node) {
		totals->open_ns += now_ns - section->since_ns;
		totals->open += mw_section_lasts(section, pid_task(section->pid, PIDTYPE_PID));
	}
	for_each_possible_cpu(cpu) {
		u64 since_ns = per_cpu(mw_automatics, cpu).since_ns;

		totals->open_ns += since_ns ? mw_max(now_ns - since_ns, 0) : 0;
	}
	raw_spin_unlock_irq(&mw_section_book.lock);
	rcu_read_unlock();
}

struct listing {
	bool overdue;
	unsigned int count;
	struct {
		pid_t pid;
		u64 born_ns;
	} rows[LISTED_MAX];
};

static void list_life(struct listing *listing, const struct mw_life *life, struct pid *pid)
{
	if (listing->count == LISTED_MAX || (listing->overdue && !life->overdue))
		return;
	listing->rows[listing->count].pid = pid_vnr(pid);
	listing->rows[listing->count++].born_ns = life->born_ns;
}

/**
 * mw_sections_list() - print "PID:AGE_USEC ..." of the automatic sections, and the oldest others
 * @text: where to
 * @size: of @text
 * @overdue: only those that have outlived protect_max
 *
 * Context: May sleep.
 * Return: the length, or -ENOMEM.
 */
int mw_sections_list(char *text, size_t size, bool overdue)
{
	struct listing *listing = kzalloc(sizeof(*listing), GFP_KERNEL);
	struct mw_section *section;
	unsigned int cpu, i;
	int length = 0;
	u64 now_ns;

	if (!listing)
		return -ENOMEM;
	listing->overdue = overdue;
	rcu_read_lock();
	raw_spin_lock_irq(&mw_section_book.lock);
	for_each_possible_cpu(cpu) {
		const struct mw_automatic *automatic = per_cpu_ptr(&mw_automatics, cpu);

		if (automatic->since_ns)
			list_life(listing, &automatic->life,
				  find_pid_ns(automatic->life.pid, &init_pid_ns));
	}
	list_for_each_entry_reverse(section, &mw_section_book.open, node)
		if (mw_section_lasts(section, pid_task(section->pid, PIDTYPE_PID)))
			list_life(listing, &section->life, section->pid);
	raw_spin_unlock_irq(&mw_section_book.lock);
	rcu_read_unlock();

	now_ns = ktime_get_ns();
	for (i = 0; i < listing->count; i++)
		length += scnprintf(text + length, size - length, "%s%d:%llu", i ? " " : "",
				    listing->rows[i].pid,
				    mw_div(now_ns - listing->rows[i].born_ns, NSEC_PER_USEC));
	kfree(listing);
	return length;
}
