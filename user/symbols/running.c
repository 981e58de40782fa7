// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/running.h"

#include <bpf/bpf.h>
#include <string.h>
#include <unistd.h>

#include "symbols/elf_file.h"

#define BPF_MAX_FUNCTIONS 256
#define NOTE_ALIGN(size) (((size_t)(size) + 3) & ~(size_t)3)

const char *running_build_id(void)
{
	g_autofree char *notes = NULL;
	size_t size, at = 0;

	if (!g_file_get_contents("/sys/kernel/notes", &notes, &size, NULL))
		return NULL;
	while (at + sizeof(Elf64_Nhdr) <= size) {
		const Elf64_Nhdr *header = (const void *)(notes + at);
		size_t name = at + sizeof(*header), id = name + NOTE_ALIGN(header->n_namesz);

		at = id + NOTE_ALIGN(header->n_descsz);
		if (at <= size && header->n_type == NT_GNU_BUILD_ID &&
		    g_str_equal(notes + name, ELF_NOTE_GNU))
			return build_id_string(notes + id, header->n_descsz);
	}
	return NULL;
}

char *running_modules(void)
{
	GString *modules = g_string_new(NULL);
	g_autofree char *text = NULL;

	g_file_get_contents("/proc/modules", &text, NULL, NULL);
	for (char *rest = text; rest;) {
		const char *line = strsep(&rest, "\n");

		g_string_append_len(modules, line, strcspn(line, " "));
		g_string_append(modules, strstr(line, " 0x") ?: "");
	}
	return g_string_free(modules, false);
}

uint64_t running_module_stubs(const char *module)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%.*s/sections/.stubs",
						(int)strcspn(module + 1, "]"), module + 1);
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoull(text, NULL, 16) : 0;
}

static void running_add_lengths(GHashTable *table, int program)
{
	__u64 addresses[BPF_MAX_FUNCTIONS] = {};
	__u32 lengths[BPF_MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = BPF_MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)addresses,
		.nr_jited_func_lens = BPF_MAX_FUNCTIONS,
		.jited_func_lens = (uintptr_t)lengths,
	};
	__u32 size = sizeof(info);

	if (bpf_obj_get_info_by_fd(program, &info, &size))
		return;
	for (unsigned int i = 0; i < BPF_MAX_FUNCTIONS && addresses[i]; i++)
		g_hash_table_insert(table, GSIZE_TO_POINTER(addresses[i]),
				    GSIZE_TO_POINTER(lengths[i]));
}

GHashTable *running_bpf_lengths(void)
{
	GHashTable *table = g_hash_table_new(NULL, NULL);

	for (__u32 id = 0; !bpf_prog_get_next_id(id, &id);) {
		int program = bpf_prog_get_fd_by_id(id);

		if (program >= 0) {
			running_add_lengths(table, program);
			close(program);
		}
	}
	return table;
}
