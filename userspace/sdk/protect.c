// SPDX-License-Identifier: MIT
/*
 * A deadline scope as a protected section.  Whether it is one is settled at the start: otherwise
 * each scope would cost two system calls, and keep the module from being unloaded.
 */
#include "internal.h"

#include <errno.h>
#include <memweir/protect.h>
#include <pthread.h>
#include <stdio.h>

#define SETTING "/sys/kernel/memweir/effective_protect_scopes"

int memweir_protects_;

static pthread_key_t closer;
static __thread __attribute__((tls_model("initial-exec"))) struct {
	bool tried;
	int fd;
} device;

static void close_device(void *unused)
{
	(void)unused;
	if (device.tried && device.fd >= 0)
		close(device.fd);
	device.tried = false;
}

void memweir_open_device(void)
{
	if (device.tried || !load_acquire(memweir_protects_))
		return;
	device.fd = memweir_protect_open();
	device.tried = true;
	if (device.fd < 0)
		perror("memweir: deadline scopes are not protected: " MEMWEIR_DEVICE);
	pthread_setspecific(closer, &device);
}

/* Under the library's lock. */
void memweir_start_protection(void)
{
	static bool has_closer;
	FILE *file = fopen(SETTING, "re");
	bool wanted = file && fgetc(file) == '1';

	if (file)
		fclose(file);
	has_closer = has_closer || (wanted && !pthread_key_create(&closer, close_device));
	store_release(memweir_protects_, wanted && has_closer);
	memweir_open_device();
}

/* In the child of a fork, which would share its parent's section. */
void memweir_forget_device(void)
{
	store(memweir_protects_, 0);
	close_device(NULL);
}

int memweir_enter_scope_(void)
{
	int saved_errno = errno;
	bool entered;

	memweir_open_device();
	entered = device.tried && device.fd >= 0 &&
		  !ioctl(device.fd, MEMWEIR_IOC_ENTER, (unsigned long)MEMWEIR_SCOPE_STEP);
	errno = saved_errno;
	return entered;
}

void memweir_leave_scope_(void)
{
	int saved_errno = errno;

	if (device.tried)
		memweir_protect_leave(device.fd);
	errno = saved_errno;
}
