/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MEMWEIR_PROTECT_H
#define MEMWEIR_PROTECT_H

#include <linux/list.h>

struct file;
struct pid;
struct task_struct;

/* One for each open /dev/memweir, zeroed at first.  The fields are protect.c's. */
struct mw_section {
	struct list_head node;
	struct pid *pid;
	unsigned long scope;
	unsigned int depth;
	u64 since_ns;
	const struct file *file;
	int fd;			/* under which a family has inherited @file; or negative */
	bool let_go;		/* the holder has closed it, and named no heir */
};

/* What the open sections mean for one task on one core. */
struct mw_protection {
	bool core;		/* the core's protected limits apply */
	bool groups;		/* those of the task's groups do */
};

struct mw_section_totals {
	u64 count;
	u64 open_ns;
	unsigned int holders;
};

/* In process context. */
int mw_section_enter(struct mw_section *section, unsigned long scope, const struct file *file);
int mw_section_leave(struct mw_section *section, bool all);
void mw_section_bequeath(struct mw_section *section);
void mw_protect_totals(struct mw_section_totals *totals);
int mw_protect_list(char *text, size_t size);

/* For the calling CPU, with interrupts off. */
void mw_protect_subscribe(bool subscribe);
void mw_protect_automatic(bool open, struct task_struct *task);
bool mw_protect_any(void);
void mw_protect_look(struct task_struct *task, struct mw_protection *protection);

#endif /* MEMWEIR_PROTECT_H */
