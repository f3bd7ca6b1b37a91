// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which groups there are: groups/add and groups/remove, and those that requests name.
 *
 * groups_mutex covers a group's coming and going with its folder.  It is taken
 * before the control mutex, and never by a file in such a folder.
 */
#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "control.h"
#include "groups.h"
#include "percpu/group.h"
#include "sysfs.h"

struct entry {
	struct list_head folders;
	unsigned int users;
};

static DEFINE_MUTEX(groups_mutex);
static struct entry entries[MW_GROUP_SLOTS];

/* Paths are compared as text, so each cgroup may have only one spelling. */
static int check_path(const char *path)
{
	size_t length;

	if (strlen(path) > MW_GROUP_PATH_MAX)
		return -ENAMETOOLONG;
	if (*path != '/' || strchr(path, '\n'))
		return -EINVAL;
	if (!path[1])
		return 0;
	for (; *path; path += length) {
		length = strcspn(++path, "/");
		if (length <= 2 && strspn(path, ".") >= length)
			return -EINVAL;
	}
	return 0;
}

static int find(const char *path)
{
	int number;

	for (number = 0; number < MW_GROUP_SLOTS; number++)
		if (mw_group_at(number) && !strcmp(mw_group_at(number)->path, path))
			return number;
	return -ENOENT;
}

static void drop_if_unused(unsigned int number)
{
	if (!entries[number].users && mw_control_drop_group(number))
		mw_sysfs_remove(&entries[number].folders);
}

static int find_or_make(const char *path, unsigned int most)
{
	int err, slot, number = find(path);
	unsigned int count = 0;

	if (number >= 0)
		return number;
	for (slot = MW_GROUP_SLOTS - 1; slot >= 0; slot--) {
		if (mw_group_at(slot))
			count++;
		else
			number = slot;
	}
	if (count >= most)
		return -ENOSPC;

	err = mw_control_add_group(number, path);
	if (err)
		return err;
	INIT_LIST_HEAD(&entries[number].folders);
	err = mw_sysfs_add_group(&entries[number].folders, number);
	if (err)
		drop_if_unused(number);
	return err ?: number;
}

/**
 * mw_groups_get() - find or make a group, which then stays until mw_groups_put()
 * @path: its cgroup
 * @most: with that many groups, none is made
 *
 * Context: Process context; takes the groups' mutex, then the control mutex.
 * Return: its number, or an error.
 */
int mw_groups_get(const char *path, unsigned int most)
{
	int number = check_path(path) ?: mutex_lock_killable(&groups_mutex);

	if (number)
		return number;
	number = find_or_make(path, most);
	if (number >= 0)
		entries[number].users++;
	mutex_unlock(&groups_mutex);
	return number;
}

/**
 * mw_groups_put() - let go of a group, which ends if nothing else keeps it
 * @number: the group's number
 *
 * Context: Process context; takes the groups' mutex, then the control mutex.
 */
void mw_groups_put(unsigned int number)
{
	mutex_lock(&groups_mutex);
	entries[number].users--;
	drop_if_unused(number);
	mutex_unlock(&groups_mutex);
}

/**
 * mw_groups_sweep() - end every group that nothing keeps
 *
 * Context: Process context; takes the groups' mutex, then the control mutex.
 */
void mw_groups_sweep(void)
{
	unsigned int number;

	mutex_lock(&groups_mutex);
	for (number = 0; number < MW_GROUP_SLOTS; number++)
		if (mw_group_at(number))
			drop_if_unused(number);
	mutex_unlock(&groups_mutex);
}

static int add_or_remove(const char *path, bool add)
{
	int number = check_path(path) ?: mutex_lock_killable(&groups_mutex);

	if (number)
		return number;
	number = add ? find_or_make(path, MW_GROUPS_MAX) : find(path);
	if (number >= 0) {
		mw_control_own_group(number, add);
		drop_if_unused(number);
	}
	mutex_unlock(&groups_mutex);
	return min(number, 0);
}

static ssize_t store_path(const char *text, size_t length, bool add)
{
	char *copy;
	int err;

	if (strlen(text) != length)
		return -EINVAL;
	/* Any other byte can end a cgroup's name. */
	copy = kstrndup(text, length - (length && text[length - 1] == '\n'), GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	err = add_or_remove(skip_spaces(copy), add);
	kfree(copy);
	if (err == -ENOSPC || err == -EXDEV || err == -EOPNOTSUPP)
		pr_warn("a group is refused: %s\n", mw_reason(err));
	return err ?: length;
}

static ssize_t add_store(struct kobject *kobj, struct kobj_attribute *attr, const char *text,
			 size_t length)
{
	return store_path(text, length, true);
}

static ssize_t remove_store(struct kobject *kobj, struct kobj_attribute *attr, const char *text,
			    size_t length)
{
	return store_path(text, length, false);
}

static struct kobj_attribute add_file = __ATTR(add, 0200, NULL, add_store);
static struct kobj_attribute remove_file = __ATTR(remove, 0200, NULL, remove_store);
static struct attribute *files[] = { &add_file.attr, &remove_file.attr, NULL };
static const struct attribute_group file_group = { .attrs = files };

/**
 * mw_groups_init() - make groups/add and groups/remove
 *
 * Context: Process context, while the module loads.
 * Return: 0 or an error.
 */
int mw_groups_init(void)
{
	return sysfs_create_group(mw_sysfs_groups(), &file_group);
}

/**
 * mw_groups_exit() - take the groups' files away
 *
 * Context: Process context, while the module unloads.  The limits stay in force until the
 * cores stop.
 */
void mw_groups_exit(void)
{
	unsigned int number;

	sysfs_remove_group(mw_sysfs_groups(), &file_group);
	for (number = 0; number < MW_GROUP_SLOTS; number++)
		if (mw_group_at(number))
			mw_sysfs_remove(&entries[number].folders);
}
