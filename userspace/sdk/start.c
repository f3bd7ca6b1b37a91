// SPDX-License-Identifier: MIT
/*
 * The life of the shared file.  The process holds a lock on it, by which readers
 * know that it runs.  A reader holds a lock on the folder; exit() leaves the
 * file for it, and else removes it.  After a crash the file stays, until the
 * same program has left a few newer ones.
 */
#include "internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_RINGS 16
#define DEFAULT_RING_KIB 256
#define BLOCK_KIB (sizeof(struct memweir_block) / 1024)
#define KEPT_CRASHES 4
#define CORE_FILTER_SHARED_FILES 0x8

int memweir_level_ = MEMWEIR_LEVEL_OFF;

static bool enabled;
static size_t file_size;
static char folder[PATH_MAX], path[PATH_MAX];

/* Returns -1 for a name that is not a level's. */
int memweir_parse_level(void)
{
	static const char * const names[] = { "debug", "info", "warn", "error", "off" };
	const char *name = secure_getenv("MEMWEIR_LEVEL");

	if (!name || !*name)
		return MEMWEIR_LEVEL_INFO;
	for (int level = 0; level <= MEMWEIR_LEVEL_OFF; level++)
		if (!strcasecmp(name, names[level]))
			return level;
	errno = EINVAL;
	return -1;
}

void memweir_enable(int level)
{
	store_release(enabled, true);
	store_release(memweir_level_, level);
}

void memweir_trace_set_level(int level)
{
	if (load_acquire(enabled))
		store_release(memweir_level_, level);
}

static bool reader_present(void)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool present;

	if (fd < 0)
		return false;
	present = flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
	close(fd);
	return present;
}

/* The mapping stays: other threads may still be writing. */
static __attribute__((destructor)) void at_exit(void)
{
	struct memweir_header *header = load_acquire(memweir_rings);

	if (!header)
		return;
	store(header->exited, 1);
	if (!reader_present())
		unlink(path);
}

static void in_child(void)
{
	if (memweir_rings) {
		store(memweir_level_, MEMWEIR_LEVEL_OFF);
		store(enabled, false);
		munmap(memweir_rings, file_size);
		store(memweir_rings, NULL);
		memweir_forget_writers();
		memweir_forget_device();
	}
	memweir_unlock();
}

static void watch_forks(void)
{
	pthread_atfork(memweir_lock, memweir_unlock, in_child);
}

static int include_in_core(void)
{
	FILE *file = fopen("/proc/self/coredump_filter", "r+e");
	unsigned int filter;

	if (!file)
		return -errno;
	if (fscanf(file, "%x", &filter) == 1) {
		rewind(file);
		fprintf(file, "%#x\n", filter | CORE_FILTER_SHARED_FILES);
	}
	return fclose(file) ? -errno : 0;
}

/* When the file was made, if it is ours and its process is dead; else 0. */
static uint64_t abandoned_since(DIR *dir, const char *name)
{
	int fd = openat(dirfd(dir), name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status;
	bool abandoned;

	if (fd < 0)
		return 0;
	abandoned = !fstat(fd, &status) && status.st_uid == geteuid() && status.st_size &&
		    !flock(fd, LOCK_SH | LOCK_NB);
	close(fd);
	return abandoned ? status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec : 0;
}

/* A program that crashes again and again must not fill the memory. */
static bool remove_oldest_crash(const char *prefix)
{
	uint64_t oldest = UINT64_MAX, since;
	char victim[NAME_MAX + 1] = "";
	DIR *dir = opendir(folder);
	struct dirent *entry;
	int crashes = 0;
	bool removed;

	if (!dir)
		return false;
	while ((entry = readdir(dir))) {
		if (strncmp(entry->d_name, prefix, strlen(prefix)))
			continue;
		since = abandoned_since(dir, entry->d_name);
		crashes += since != 0;
		if (since && since < oldest) {
			oldest = since;
			strcpy(victim, entry->d_name);
		}
	}
	/* A new file may be one that a reader is about to find. */
	removed = crashes > KEPT_CRASHES && (time_t)(oldest / 1000000000) < time(NULL) - 1 &&
		  !unlinkat(dirfd(dir), victim, 0);
	closedir(dir);
	return removed;
}

/* Returns a descriptor, or -1. */
static int create_file(void)
{
	const char *chosen = secure_getenv("MEMWEIR_TRACE_DIR");
	char prefix[80];

	if (!realpath(chosen && *chosen ? chosen : MEMWEIR_RING_DIR, folder))
		return -1;
	snprintf(prefix, sizeof(prefix), MEMWEIR_RING_PREFIX "%.60s.",
		 program_invocation_short_name);
	while (remove_oldest_crash(prefix))
		;
	errno = ENAMETOOLONG;
	if (snprintf(path, sizeof(path), "%s/%s%d.XXXXXX", folder, prefix, getpid()) >= PATH_MAX)
		return -1;
	return mkostemp(path, O_CLOEXEC);
}

/* Every page is there and writable before the first event.  The mapping keeps the lock. */
static int map_file(int fd, struct memweir_header **header)
{
	int error = flock(fd, LOCK_EX) ? -errno : -posix_fallocate(fd, 0, file_size);

	if (error)
		return error;
	*header = mmap(NULL, file_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (*header == MAP_FAILED)
		return -errno;
	for (size_t at = 0; at < file_size; at += sizeof(struct memweir_block))
		((volatile char *)*header)[at] = 0;
	return 0;
}

static int make_rings(uint32_t rings, uint32_t blocks)
{
	uint64_t size = sizeof(struct memweir_header) +
			(uint64_t)rings * blocks * sizeof(struct memweir_block);
	struct memweir_header *header = NULL;
	int fd, error;

	if (size > SSIZE_MAX)
		return -ENOMEM;
	fd = create_file();
	if (fd < 0)
		return -errno;
	file_size = size;
	error = map_file(fd, &header);
	close(fd);
	if (error) {
		unlink(path);
		return error;
	}

	memweir_calibrate();
	memweir_shape = (struct memweir_shape){ rings, blocks };
	header->version = MEMWEIR_RING_VERSION;
	header->pid = getpid();
	header->long_size = sizeof(long);
	header->rings = rings;
	header->blocks = blocks;
	memweir_publish_objects(header);
	store_release(header->magic, MEMWEIR_RING_MAGIC);
	store_release(memweir_rings, header);
	return 0;
}

static int start(const struct memweir_trace_options *options)
{
	uint32_t rings = options->rings ? options->rings : DEFAULT_RINGS;
	uint32_t kib = options->ring_kib ? options->ring_kib : DEFAULT_RING_KIB;
	int level = memweir_parse_level(), error = 0;

	if (level < 0 || rings > MEMWEIR_MAX_RINGS || kib < MEMWEIR_MIN_BLOCKS * BLOCK_KIB ||
	    kib > MEMWEIR_MAX_BLOCKS * BLOCK_KIB || (kib & (kib - 1)) ||
	    (options->flags & ~MEMWEIR_TRACE_IN_CORE))
		return -EINVAL;
	if (memweir_rings)
		return -EALREADY;
	if (options->flags & MEMWEIR_TRACE_IN_CORE)
		error = include_in_core();
	if (!error)
		error = make_rings(rings, kib / BLOCK_KIB);
	if (error)
		return error;
	memweir_start_protection();
	memweir_enable(level);
	return 0;
}

int memweir_trace_start(const struct memweir_trace_options *options)
{
	static const struct memweir_trace_options defaults;
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int error;

	pthread_once(&once, watch_forks);
	memweir_lock();
	error = start(options ? options : &defaults);
	memweir_unlock();
	if (error)
		errno = -error;
	return error ? -1 : 0;
}
