// SPDX-License-Identifier: MIT
/* What the library's files and the programs' inlined code share. */
#include "internal.h"

#include <pthread.h>

struct memweir_header *memweir_rings;
struct memweir_shape memweir_shape;
__thread struct memweir_thread_ memweir_self_ __attribute__((tls_model("initial-exec")));

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void memweir_lock(void)
{
	pthread_mutex_lock(&mutex);
}

void memweir_unlock(void)
{
	pthread_mutex_unlock(&mutex);
}
