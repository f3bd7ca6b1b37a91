/* SPDX-License-Identifier: GPL-2.0-only */
/* cpuid_eax() no longer comes with <asm/processor.h>. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 16, 0)
#include <asm/cpuid/api.h>
#endif
