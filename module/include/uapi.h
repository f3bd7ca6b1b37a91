/* SPDX-License-Identifier: MIT */
/* The interface of /dev/memweir, shared by the module and applications. */
#ifndef MEMWEIR_UAPI_H
#define MEMWEIR_UAPI_H

#include <linux/ioctl.h>

#define MEMWEIR_DEVICE "/dev/memweir"

/* Scopes: whose cores keep their normal limit while a section is open. */
#define MEMWEIR_SCOPE_THREAD 0	/* the calling thread's */
#define MEMWEIR_SCOPE_FAMILY 1	/* those of its process and all descendants */

/*
 * ENTER takes a scope as its argument.  Sections nest on one descriptor, which
 * serves one thread at a time (EBUSY).  LEAVE with no open section is EINVAL.
 */
#define MEMWEIR_IOC_ENTER _IO(0xb9, 0xe0)
#define MEMWEIR_IOC_LEAVE _IO(0xb9, 0xe1)

#endif /* MEMWEIR_UAPI_H */
