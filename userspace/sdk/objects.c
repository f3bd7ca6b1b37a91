// SPDX-License-Identifier: MIT
/* The program and shared libraries that have sites, by path and build id. */
#include "internal.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* They announce themselves before the rings exist. */
static struct memweir_object objects[MEMWEIR_MAX_OBJECTS];
static uint32_t object_count;

struct search {
	uintptr_t address;
	struct memweir_object object;
};

static void find_build_id(const char *notes, size_t size, size_t align,
			  struct memweir_object *object)
{
	for (size_t at = 0; at + sizeof(Elf32_Nhdr) <= size;) {
		const Elf32_Nhdr *note = (const void *)(notes + at);	/* 64-bit files too */
		size_t value = (at + sizeof(*note) + note->n_namesz + align - 1) & -align;

		if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
		    !memcmp(note + 1, "GNU", 4) && note->n_descsz <= sizeof(object->build_id)) {
			object->build_id_size = note->n_descsz;
			memcpy(object->build_id, notes + value, note->n_descsz);
		}
		at = (value + note->n_descsz + align - 1) & -align;
	}
}

static int describe_if_it_holds(struct dl_phdr_info *info, size_t size, void *data)
{
	__typeof__(info->dlpi_phdr) segment, end = info->dlpi_phdr + info->dlpi_phnum;
	struct search *search = data;
	char path[PATH_MAX];

	(void)size;
	for (segment = info->dlpi_phdr; segment < end; segment++)
		if (segment->p_type == PT_LOAD &&
		    search->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			break;
	if (segment == end)
		return 0;

	for (segment = info->dlpi_phdr; segment < end; segment++)
		if (segment->p_type == PT_NOTE)
			find_build_id((const char *)(info->dlpi_addr + segment->p_vaddr),
				      segment->p_memsz, segment->p_align == 8 ? 8 : 4,
				      &search->object);
	if (realpath(*info->dlpi_name ? info->dlpi_name : "/proc/self/exe", path))
		memcpy(search->object.path, path, strnlen(path, sizeof(search->object.path) - 1));
	return 1;
}

/* The caller holds the lock. */
void memweir_publish_objects(struct memweir_header *header)
{
	for (uint32_t i = load(header->objects); i < object_count; i++)
		header->object[i] = objects[i];
	store_release(header->objects, object_count);
}

void memweir_add_object_(void (*function)(void))
{
	struct search search = { .address = (uintptr_t)function };
	uint32_t i = 0;

	if (!dl_iterate_phdr(describe_if_it_holds, &search))
		return;
	memweir_lock();
	while (i < object_count && memcmp(&objects[i], &search.object, sizeof(search.object)))
		i++;
	if (i == object_count && i < MEMWEIR_MAX_OBJECTS)
		objects[object_count++] = search.object;
	if (memweir_rings)
		memweir_publish_objects(memweir_rings);
	memweir_unlock();
}
