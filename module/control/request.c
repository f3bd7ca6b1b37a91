// SPDX-License-Identifier: GPL-2.0-only
/* From the text that is written to /dev/memweir to a request. */
#include <linux/err.h>
#include <linux/pid.h>
#include <linux/printk.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "groups.h"
#include "request.h"

static int choose_group(struct mw_request *request, const char *path)
{
	int number = mw_groups_get(path);

	if (number >= 0 && __test_and_set_bit(number, request->groups))
		mw_groups_put(number);
	return number;
}

/* @group is the one that was chosen last, or negative. */
static int take_line(struct mw_request *request, char *line, int *group)
{
	struct mw_item *item = &request->items[request->nr_items];
	char *name = strim(strsep(&line, "="));
	int err;

	if (!line)
		return *name ? -EINVAL : 0;
	if (!strcmp(name, "group")) {
		*group = choose_group(request, strim(line));
		return min(*group, 0);
	}

	err = mw_address_parse(name, &item->address) ?:
	      mw_key_parse(item->address.key, line, strlen(line), &item->value) ?:
	      mw_key_check(item->address.key, item->value);
	if (err)
		return err;
	if (mw_is_group(&item->address)) {
		if (*group < 0)
			return -EINVAL;
		item->address.number = *group;
	}
	if (!request->experiment && !mw_item_tightens(item))
		return -EPERM;
	request->nr_items++;
	return 0;
}

/* A request of the current process, not yet in force; or an ERR_PTR().  Cuts up @text. */
struct mw_request *mw_request_parse(char *text, bool experiment)
{
	struct mw_request *request;
	int number, group = -1, err = 0;
	size_t most = 0;
	const char *at;

	for (at = text; *at; at++)
		most += *at == '=';
	request = vzalloc(sizeof(*request) + most * sizeof(request->items[0]));
	if (!request)
		return ERR_PTR(-ENOMEM);
	request->pid = get_pid(task_tgid(current));
	request->experiment = experiment;

	for (number = 0; text && !err; number++)
		err = take_line(request, strsep(&text, "\n"), &group);
	if (!err)
		return request;
	pr_warn("a request is refused: line %d: %s\n", number, mw_reason(err));
	mw_request_free(request);
	return ERR_PTR(err);
}

/* It is not in force.  NULL is fine. */
void mw_request_free(struct mw_request *request)
{
	unsigned int number;

	if (!request)
		return;
	for_each_set_bit(number, request->groups, MW_GROUPS_MAX)
		mw_groups_put(number);
	put_pid(request->pid);
	vfree(request);
}
