// SPDX-License-Identifier: GPL-2.0-only
/* /sys/kernel/memweir: a file for each key.  docs/ABI describes them. */
#include <linux/cpumask.h>
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "control.h"
#include "report.h"
#include "sysfs.h"

/* In a list of folders, children come before their parents. */
struct folder {
	struct list_head node;
	struct kobject *kobj;
	unsigned int nr_files;
	struct key_file {
		struct kobj_attribute attr;
		struct mw_address address;
	} files[];
};

static LIST_HEAD(fixed_folders);
static struct kobject *groups_folder;

static ssize_t key_show(struct kobject *kobj, struct kobj_attribute *attr, char *text)
{
	const struct key_file *file = container_of(attr, struct key_file, attr);
	int length = mw_report(&file->address, text, PAGE_SIZE - 1);

	if (length < 0)
		return length;
	text[length] = '\n';
	return length + 1;
}

static ssize_t key_store(struct kobject *kobj, struct kobj_attribute *attr, const char *text,
			 size_t length)
{
	const struct key_file *file = container_of(attr, struct key_file, attr);
	u64 value;
	int err;

	err = mw_key_parse(file->address.key, text, length, &value) ?:
	      mw_control_set(&file->address, value);
	return err ?: length;
}

/* Makes the folder of the place in @address.  Returns NULL without memory. */
static struct kobject *add_folder(struct list_head *folders, struct kobject *parent,
				  const char *name, struct mw_address address)
{
	struct folder *folder;
	int key, count = 0;

	for (key = 0; key < MEMWEIR_NR_KEYS; key++)
		count += mw_key_in(key, address.place);
	folder = kzalloc(sizeof(*folder) + count * sizeof(folder->files[0]), GFP_KERNEL);
	if (!folder)
		return NULL;
	list_add(&folder->node, folders);
	folder->kobj = kobject_create_and_add(name, parent);
	if (!folder->kobj)
		return NULL;

	for (key = 0; key < MEMWEIR_NR_KEYS; key++) {
		struct key_file *file = &folder->files[folder->nr_files];

		if (!mw_key_in(key, address.place))
			continue;
		file->address = address;
		file->address.key = key;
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

/* A CPU's or a group's folder, and one in it for each direction. */
static int add_owner(struct list_head *folders, struct kobject *parent, enum mw_place place,
		     unsigned int number)
{
	struct mw_address address = { .place = place, .number = number };
	struct kobject *kobj;
	char name[16];

	snprintf(name, sizeof(name), "%s%u", place == MW_CPU ? "cpu" : "", number);
	kobj = add_folder(folders, parent, name, address);
	for (address.place++; kobj && address.dir < MW_NR_DIRS; address.dir++)
		if (!add_folder(folders, kobj, mw_dir_names[address.dir], address))
			return -ENOMEM;
	return kobj ? 0 : -ENOMEM;
}

/**
 * mw_sysfs_remove() - take folders away
 * @folders: their list, which is left empty
 *
 * Context: Process context.  Waits for the files' readers and writers, so the caller must not
 * hold the control mutex.
 */
void mw_sysfs_remove(struct list_head *folders)
{
	struct folder *folder, *next;

	list_for_each_entry_safe(folder, next, folders, node) {
		while (folder->nr_files)
			sysfs_remove_file(folder->kobj,
					  &folder->files[--folder->nr_files].attr.attr);
		/* Now, and not with the last reference: the name may be needed again. */
		if (folder->kobj)
			kobject_del(folder->kobj);
		kobject_put(folder->kobj);
		list_del(&folder->node);
		kfree(folder);
	}
}

/**
 * mw_sysfs_groups() - find the folder "groups"
 *
 * Context: Any, between mw_sysfs_init() and mw_sysfs_exit().
 * Return: its kobject.
 */
struct kobject *mw_sysfs_groups(void)
{
	return groups_folder;
}

/**
 * mw_sysfs_add_group() - make a group's folders
 * @folders: gets what mw_sysfs_remove() must take away, after a failure too
 * @number: the group's number
 *
 * Context: Under the groups' mutex; may sleep.
 * Return: 0 or -ENOMEM.
 */
int mw_sysfs_add_group(struct list_head *folders, unsigned int number)
{
	return add_owner(folders, groups_folder, MW_GROUP, number);
}

/**
 * mw_sysfs_init() - make the folders of the module and of each CPU
 *
 * Context: Process context, while the module loads.
 * Return: 0 or -ENOMEM.
 */
int mw_sysfs_init(void)
{
	const struct mw_address top = { .place = MW_MODULE };
	struct kobject *root = add_folder(&fixed_folders, kernel_kobj, "memweir", top);
	unsigned int cpu;
	int err;

	groups_folder = root ? kobject_create_and_add("groups", root) : NULL;
	err = groups_folder ? 0 : -ENOMEM;
	for_each_possible_cpu(cpu)
		err = err ?: add_owner(&fixed_folders, root, MW_CPU, cpu);
	if (err)
		mw_sysfs_exit();
	return err;
}

/**
 * mw_sysfs_exit() - take those folders away
 *
 * Context: Process context, while the module unloads.
 */
void mw_sysfs_exit(void)
{
	kobject_put(groups_folder);
	mw_sysfs_remove(&fixed_folders);
}
