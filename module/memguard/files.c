// SPDX-License-Identifier: GPL-2.0-only
/* The folder in debugfs. */
#include <linux/cpumask.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "face.h"

#define COMMAND_MAX 4095

static DEFINE_MUTEX(face_mutex);
static struct dentry *folder;

/* @before_rt is NULL for a table with no such column. */
static void show_table(struct seq_file *out, enum mw_dir dir, const char *before_rt)
{
	unsigned int cpu;

	seq_printf(out, "cpu  |budget %s\n-------------------------------\n",
		   before_rt ? "(MB/s)\t RT?" : "(MB/s,pct,weight)");
	for_each_online_cpu(cpu) {
		u64 budget = face_budget(cpu, dir);

		seq_printf(out, "CPU%u: %llu (%lluMB/s)", cpu, budget,
			   (face_limit_of(cpu, dir, budget) + BIT(MIB_SHIFT) - 1) >> MIB_SHIFT);
		if (before_rt)
			seq_printf(out, "%s%s", before_rt,
				   per_cpu(face_cpus, cpu).rt ? "Yes" : "No");
		seq_putc(out, '\n');
	}
}

static void show_read_limit(struct seq_file *out)
{
	show_table(out, MW_READ, "\t ");
}

static void show_write_limit(struct seq_file *out)
{
	show_table(out, MW_WRITE, " ");
}

static void show_limit(struct seq_file *out)
{
	show_table(out, MW_READ, NULL);
}

static int write_read_limit(int argc, char **argv)
{
	return face_set_limits(MW_READ, argc, argv);
}

static int write_write_limit(int argc, char **argv)
{
	int err = face_set_limits(MW_WRITE, argc, argv);

	if (!err)
		face_saw_write_limits();
	return err;
}

static int write_failcnt(int argc, char **argv)
{
	face_reset_usage();
	return 0;
}

struct face_file {
	const char *name;
	void (*show)(struct seq_file *out);
	int (*write)(int argc, char **argv);
};

static const struct face_file files[] = {
	{ "read_limit", show_read_limit, write_read_limit },
	{ "write_limit", show_write_limit, write_write_limit },
	{ "limit", show_limit, face_write_limit },
	{ "share", show_limit, face_write_share },
	{ "control", face_show_control, face_write_control },
	{ "usage", face_show_usage },
	{ "failcnt", face_show_failcnt, write_failcnt },
};

static int face_show(struct seq_file *out, void *unused)
{
	const struct face_file *file = out->private;

	mutex_lock(&face_mutex);
	file->show(out);
	mutex_unlock(&face_mutex);
	return 0;
}

static int face_open(struct inode *inode, struct file *filp)
{
	return single_open(filp, face_show, inode->i_private);
}

static int obey(const struct face_file *file, const char *command)
{
	int argc, err;
	char **argv = argv_split(GFP_KERNEL, command, &argc);

	if (!argv)
		return -ENOMEM;
	mutex_lock(&face_mutex);
	err = file->write(argc, argv);
	mutex_unlock(&face_mutex);
	argv_free(argv);
	return err;
}

static ssize_t face_write(struct file *filp, const char __user *from, size_t size, loff_t *position)
{
	const struct face_file *file = file_inode(filp)->i_private;
	char *command;
	int err;

	command = memdup_user_nul(from, min_t(size_t, size, COMMAND_MAX));
	if (IS_ERR(command))
		return PTR_ERR(command);
	err = size > COMMAND_MAX || !file->write ? -EINVAL : obey(file, command);
	if (err) {
		const char *text = strim(command);

		pr_warn("%s: \"%*pE\" is not supported, or out of range (error %d); nothing was changed\n",
			file->name, (int)strnlen(text, 64), text, err);
	}
	kfree(command);
	return err ?: size;
}

static const struct file_operations face_fops = {
	.owner = THIS_MODULE,
	.open = face_open,
	.read = seq_read,
	.write = face_write,
	.llseek = seq_lseek,
	.release = single_release,
};

/**
 * face_create_files() - make the folder in debugfs
 *
 * Context: May sleep.  At load.
 */
void face_create_files(void)
{
	unsigned int i;

	folder = debugfs_create_dir("memguard", NULL);
	for (i = 0; i < ARRAY_SIZE(files); i++)
		debugfs_create_file(files[i].name, 0644, folder, (void *)&files[i], &face_fops);
}

/**
 * face_remove_files() - remove it, and wait for its users
 *
 * Context: May sleep.  Not under the files' mutex.
 */
void face_remove_files(void)
{
	debugfs_remove_recursive(folder);
}
