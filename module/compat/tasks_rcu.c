// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for Tasks RCU, which a preemptible kernel with no tracing may lack. */
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#ifdef MW_LACKS_TASKS_RCU

/* With a reference. */
static struct task_struct *next_runnable(pid_t after)
{
	struct task_struct *process, *task, *next = NULL;

	rcu_read_lock();
	for_each_process_thread(process, task)
		if (task->pid > after && task != current && task_is_running(task) &&
		    !(task->flags & PF_KTHREAD) && (!next || task->pid < next->pid))
			next = task;
	if (next)
		get_task_struct(next);
	rcu_read_unlock();
	return next;
}

/**
 * mw_wait_for_preempted() - do what synchronize_rcu_tasks() does
 *
 * Whoever has slept, or run for a millisecond, has left the last instructions of a function.
 *
 * Context: May sleep.
 */
void mw_wait_for_preempted(void)
{
	struct task_struct *task;
	pid_t pid = 0;

	while ((task = next_runnable(pid))) {
		u64 ran_ns = READ_ONCE(task->se.sum_exec_runtime);

		while (task_is_running(task) &&
		       READ_ONCE(task->se.sum_exec_runtime) - ran_ns < NSEC_PER_MSEC)
			usleep_range(500, 1000);
		pid = task->pid;
		put_task_struct(task);
	}
}

#endif
