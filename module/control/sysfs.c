// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/memweir: a file for each key.  docs/ABI describes them. */
#include <linux/cpumask.h>
#include <linux/kobject.h>
#include <linux/list.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "keys.h"
#include "sysfs.h"

struct folder {
	struct list_head node;
	struct kobject *kobj;
	unsigned int nr_files;
	struct key_file {
		struct kobj_attribute attr;
		enum memweir_key key;
		enum mw_dir dir;
		unsigned int cpu;
	} files[];
};

/* Children come before their parents. */
static LIST_HEAD(folders);

static ssize_t key_show(struct kobject *kobj, struct kobj_attribute *attr, char *text)
{
	const struct key_file *file = container_of(attr, struct key_file, attr);
	u64 value = memweir_get(file->key, file->cpu, file->dir);
	int length = mw_key_format(file->key, value, text, PAGE_SIZE - 1);

	text[length] = '\n';
	return length + 1;
}

static ssize_t key_store(struct kobject *kobj, struct kobj_attribute *attr, const char *text,
			 size_t length)
{
	const struct key_file *file = container_of(attr, struct key_file, attr);
	u64 value;
	int err;

	err = mw_key_parse(file->key, text, length, &value) ?:
	      memweir_set(file->key, file->cpu, file->dir, value);
	return err ?: length;
}

/* Makes a folder of the keys from @first up to @end.  Returns NULL without memory. */
static struct kobject *add_folder(struct kobject *parent, const char *name,
				  enum memweir_key first, enum memweir_key end,
				  unsigned int cpu, enum mw_dir dir)
{
	struct folder *folder;
	enum memweir_key key;

	folder = kzalloc(sizeof(*folder) + (end - first) * sizeof(folder->files[0]), GFP_KERNEL);
	if (!folder)
		return NULL;
	list_add(&folder->node, &folders);
	folder->kobj = kobject_create_and_add(name, parent);
	if (!folder->kobj)
		return NULL;

	for (key = first; key < end; key++) {
		struct key_file *file = &folder->files[folder->nr_files];

		file->key = key;
		file->cpu = cpu;
		file->dir = dir;
		sysfs_attr_init(&file->attr.attr);
		file->attr.attr.name = mw_key_name(key);
		file->attr.attr.mode = mw_key_writable(key) ? 0644 : 0444;
		file->attr.show = key_show;
		file->attr.store = key_store;
		if (sysfs_create_file(folder->kobj, &file->attr.attr))
			return NULL;
		folder->nr_files++;
	}
	return folder->kobj;
}

static bool add_cpu_folder(struct kobject *root, unsigned int cpu)
{
	struct kobject *kobj;
	char name[16];
	int dir;

	snprintf(name, sizeof(name), "cpu%u", cpu);
	kobj = add_folder(root, name, MEMWEIR_FIRST_CPU_KEY, MEMWEIR_FIRST_DIR_KEY, cpu, MW_READ);
	for (dir = 0; kobj && dir < MW_NR_DIRS; dir++)
		if (!add_folder(kobj, mw_dir_names[dir], MEMWEIR_FIRST_DIR_KEY, MEMWEIR_NR_KEYS,
				cpu, dir))
			return false;
	return kobj;
}

int mw_sysfs_init(void)
{
	struct kobject *root = add_folder(kernel_kobj, "memweir", 0, MEMWEIR_FIRST_CPU_KEY, 0,
					  MW_READ);
	bool ok = root;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		ok = ok && add_cpu_folder(root, cpu);
	if (ok)
		return 0;
	mw_sysfs_exit();
	return -ENOMEM;
}

/* Removing a file waits for its readers and writers. */
void mw_sysfs_exit(void)
{
	struct folder *folder, *next;

	list_for_each_entry_safe(folder, next, &folders, node) {
		while (folder->nr_files)
			sysfs_remove_file(folder->kobj,
					  &folder->files[--folder->nr_files].attr.attr);
		kobject_put(folder->kobj);
		list_del(&folder->node);
		kfree(folder);
	}
}
