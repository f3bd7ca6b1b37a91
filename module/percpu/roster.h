/* SPDX-License-Identifier: GPL-2.0-only */
/* A few tasks, which a hook can look up without a lock.  The caller keeps all changes apart. */
#ifndef MEMWEIR_ROSTER_H
#define MEMWEIR_ROSTER_H

#include <linux/compiler.h>
#include <linux/smp.h>
#include <linux/types.h>

#define MW_ROSTER_MAX 64

struct task_struct;

/* The tasks are only compared. */
struct mw_entry {
	const struct task_struct *task, *partner;
	u64 time_ns;
};

struct mw_roster {
	unsigned int count;
	struct mw_entry entries[MW_ROSTER_MAX];
};

/* A removal moves the last one down, so going down meets it either way. */
static inline struct mw_entry *mw_roster_find(struct mw_roster *roster,
					      const struct task_struct *task)
{
	unsigned int i = READ_ONCE(roster->count);

	while (i--)
		if (READ_ONCE(roster->entries[i].task) == task)
			return &roster->entries[i];
	return NULL;
}

/* In the place of the task's own, if it has one.  Returns false if there is no room. */
static inline bool mw_roster_put(struct mw_roster *roster, const struct task_struct *task,
				 const struct task_struct *partner, u64 time_ns)
{
	struct mw_entry *end = roster->entries + roster->count;
	struct mw_entry *entry = mw_roster_find(roster, task) ?: end;

	if (entry == roster->entries + MW_ROSTER_MAX)
		return false;
	entry->partner = partner;
	entry->time_ns = time_ns;
	WRITE_ONCE(entry->task, task);
	if (entry == end)
		WRITE_ONCE(roster->count, roster->count + 1);
	return true;
}

static inline void mw_roster_remove(struct mw_roster *roster, struct mw_entry *entry)
{
	*entry = roster->entries[roster->count - 1];
	smp_wmb();	/* it is in its new place before the old one can be reused */
	WRITE_ONCE(roster->count, roster->count - 1);
}

#endif /* MEMWEIR_ROSTER_H */
