// SPDX-License-Identifier: GPL-2.0-only
/* Logs three pairs of events, each 1 ms apart, as another module would. */
#include <linux/delay.h>
#include <linux/module.h>

static int __init logger_init(void)
{
	/* Looked up, as this is built without the Module.symvers of memweir. */
	void (*log)(u32 id, s64 a, s64 b) = __symbol_get("memweir_log");
	int i;

	if (!log)
		return -ENOENT;
	for (i = 0; i < 3; i++) {
		log(1, i, 0);
		mdelay(1);
		log(2, i, -i);
	}
	__symbol_put("memweir_log");
	return 0;
}
module_init(logger_init);

static void __exit logger_exit(void)
{
}
module_exit(logger_exit);

MODULE_DESCRIPTION("Logs known events through memweir_log()");
MODULE_LICENSE("GPL");
