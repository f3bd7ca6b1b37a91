/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * MemGuard's parameters and debugfs files on top of memweir, so that scripts
 * written for it keep working.  Nothing is regulated here.
 *
 * All of it may sleep.  Once the files exist, the mutex of files.c covers all state.
 */
#ifndef MEMGUARD_FACE_H
#define MEMGUARD_FACE_H

#include <linux/percpu.h>
#include <linux/seq_file.h>

#include "memweir.h"

#define MIB_SHIFT 20

struct face_cpu {
	u64 limit[MW_NR_DIRS];		/* in force unless rt */
	u64 next_limit;			/* see face_begin() */
	u64 assigned;			/* the read budgets so far, added up */
	bool rt;
};

DECLARE_PER_CPU(struct face_cpu, face_cpus);

/* limits.c */
u64 face_period_us(void);
u64 face_budget(unsigned int cpu, enum mw_dir dir);
u64 face_limit_of(unsigned int cpu, enum mw_dir dir, u64 budget);
u64 face_add_up_budgets(void);
void face_begin(enum mw_dir dir);
int face_commit(enum mw_dir dir);
int face_set_limits(enum mw_dir dir, int argc, char **argv);
int face_set_rt(unsigned int cpu, bool rt);

/* older.c */
void face_saw_write_limits(void);
void face_saw_older(void);
void face_saw_oldest(void);
u32 face_max_mib(void);
int face_start_percentages(u32 max_mib, const unsigned int *percent, unsigned int count);
int face_set_max_mib(u32 max_mib);
int face_write_limit(int argc, char **argv);
int face_write_share(int argc, char **argv);

/* control.c */
void face_show_control(struct seq_file *out);
int face_write_control(int argc, char **argv);

/* usage.c */
void face_reset_usage(void);
void face_show_usage(struct seq_file *out);
void face_show_failcnt(struct seq_file *out);

/* files.c */
void face_create_files(void);
void face_remove_files(void);

#endif /* MEMGUARD_FACE_H */
