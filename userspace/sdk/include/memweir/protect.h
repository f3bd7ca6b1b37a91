/* SPDX-License-Identifier: MIT */
/*
 * Protected sections for C.  While one is open, the other cores drop to their
 * protected_limit.  Each function returns -1 and sets errno on failure.
 */
#ifndef MEMWEIR_PROTECT_H
#define MEMWEIR_PROTECT_H

#include <fcntl.h>
#include <memweir/uapi.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Opens a descriptor for one thread's use.  Closing it ends its sections. */
static inline int memweir_protect_open(void)
{
#ifdef O_CLOEXEC
	return open(MEMWEIR_DEVICE, O_RDWR | O_CLOEXEC);
#else /* strict ISO C hides the flag */
	const int fd = open(MEMWEIR_DEVICE, O_RDWR);

	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
#endif
}

/* Begins a section for the calling thread.  Sections nest. */
static inline int memweir_protect_enter(int fd)
{
	return ioctl(fd, MEMWEIR_IOC_ENTER, (unsigned long)MEMWEIR_SCOPE_THREAD);
}

static inline int memweir_protect_leave(int fd)
{
	return ioctl(fd, MEMWEIR_IOC_LEAVE, 0UL);
}

#endif /* MEMWEIR_PROTECT_H */
