// SPDX-License-Identifier: GPL-2.0-only
/* The ring of acts.  Its writer never waits, and each reader has a cursor of its own. */
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/vmalloc.h>

#include "acts.h"

#define RING_SIZE 8192

static struct mw_act *ring;
static unsigned long head;

/**
 * mw_acts_reserve() - get the ring's memory, unless it has that
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int mw_acts_reserve(void)
{
	ring = ring ?: vzalloc(RING_SIZE * sizeof(*ring));
	return ring ? 0 : -ENOMEM;
}

/**
 * mw_acts_release() - free the ring
 *
 * Context: May sleep.  Once no one writes any more.
 */
void mw_acts_release(void)
{
	vfree(ring);
	ring = NULL;
}

/**
 * mw_acts_write() - add an act, in the place of the oldest
 * @unused: so that this fits &struct mw_wakes
 * @act: it
 *
 * Context: Any.  The caller keeps such calls apart.
 */
void mw_acts_write(void *unused, const struct mw_act *act)
{
	ring[head % RING_SIZE] = *act;
	smp_wmb();	/* whoever sees the head sees the act */
	WRITE_ONCE(head, head + 1);
	smp_wmb();	/* and whoever sees the next act sees this head */
}

/**
 * mw_acts_head() - find where the next act will be written
 *
 * Context: Any.
 */
unsigned long mw_acts_head(void)
{
	return READ_ONCE(head);
}

/**
 * mw_acts_read() - read one act
 * @cursor: where; it was mw_acts_head() at some time since mw_acts_reserve(), and moves on
 * @act: gets it
 *
 * Context: Process context.
 * Return: 1, 0 if there is none, or -EOVERFLOW.  Then the cursor has skipped all that is lost.
 */
int mw_acts_read(unsigned long *cursor, struct mw_act *act)
{
	if (*cursor == READ_ONCE(head))
		return 0;
	smp_rmb();	/* pairs with the first barrier in mw_acts_write() */
	*act = ring[*cursor % RING_SIZE];
	smp_rmb();	/* and with the second */
	if (READ_ONCE(head) - *cursor >= RING_SIZE) {
		*cursor = READ_ONCE(head);
		return -EOVERFLOW;
	}
	++*cursor;
	return 1;
}
