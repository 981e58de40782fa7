// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel_code.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#include "base/reader.h"
#include "symbols/elf_file.h"
#include "symbols/running.h"

#define PREFIX_OPCODE 1
#define MOST_DEPTH 16			/* of folders */
#define MOST_MODULE ((size_t)256 << 20) /* bytes */

/* From the @size bytes of little-endian code at @code */
static uint64_t insn_of(const void *code, size_t size)
{
	uint32_t words[2] = {};

	memcpy(words, code, MIN(size, sizeof(words)));
	if (le32toh(words[0]) >> 26 != PREFIX_OPCODE)
		return le32toh(words[0]);
	return size < sizeof(words) ? 0 : (uint64_t)le32toh(words[0]) << 32 | le32toh(words[1]);
}

/* The core does not trace all bits of a branch, and relocation changes any displacement. */
static bool insn_may_be(uint64_t traced, uint64_t found)
{
	uint64_t fixed = traced >> 32		       ? 0xfff00000ffff0000
			 : (uint32_t)traced >> 28 == 4 ? 0xfc000000
						       : 0xffff0000;

	return found && !((traced ^ found) & fixed);
}

static uint64_t kcore_insn(const struct elf_file *kcore, uint64_t address)
{
	uint8_t code[8];
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(kcore->elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && offset < segment.p_filesz &&
		    pread(kcore->fd, code, sizeof(code), (off_t)(segment.p_offset + offset)) ==
			    sizeof(code))
			return insn_of(code, sizeof(code));
	}
	return 0;
}

static uint64_t running_insn(struct witness witness, uint64_t ip)
{
	struct elf_file kcore;
	uint64_t insn = 0;

	if (!elf_file_open(&kcore, "/proc/kcore"))
		return 0;
	if (insn_may_be(witness.insn, kcore_insn(&kcore, witness.ip)))
		insn = kcore_insn(&kcore, ip);
	elf_file_close(&kcore);
	return insn;
}

/* The kernel writes a dash in a module's name as an underscore. */
static bool file_is_module(const char *file, const char *name)
{
	g_autofree char *plain = g_strdelimit(g_strdup(file), "-", '_');
	const char *rest = g_str_has_prefix(plain, name) ? plain + strlen(name) : "";

	return g_strv_contains((const char *[]){ ".ko", ".ko.gz", ".ko.xz", ".ko.zst", NULL },
			       rest);
}

/* Links to folders lead to the kernel's source, and are not followed. */
static void modules_list(GPtrArray *paths, const char *folder, const char *name, unsigned int depth)
{
	g_autoptr(GDir) entries = depth < MOST_DEPTH ? g_dir_open(folder, 0, NULL) : NULL;

	for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, entry, NULL);

		if (file_is_module(entry, name) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
			g_ptr_array_add(paths, g_steal_pointer(&path));
		else if (!strstr(entry, ".ko") && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			modules_list(paths, path, name, depth + 1);
	}
}

/* The code of the function @sym, or none */
static struct bytes module_function(const struct elf_file *module, const char *sym)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(module, ".symtab", &header);
	Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL, *code;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC ||
		    g_strcmp0(elf_strptr(module->elf, header.sh_link, symbol.st_name), sym))
			continue;
		code = elf_getdata(elf_getscn(module->elf, symbol.st_shndx), NULL);
		if (code && code->d_buf && symbol.st_value <= code->d_size &&
		    symbol.st_size <= code->d_size - symbol.st_value)
			return (struct bytes){ (const char *)code->d_buf + symbol.st_value,
					       symbol.st_size };
	}
	return (struct bytes){};
}

static uint64_t function_insn(struct bytes code, uint64_t offset)
{
	return offset < code.size ? insn_of((const char *)code.data + offset, code.size - offset)
				  : 0;
}

static uint64_t module_insn(const char *path, struct witness witness, uint64_t ip)
{
	g_autoptr(GByteArray) image = g_byte_array_new();
	struct reader *reader = reader_open_uninterruptible(path);
	uint64_t offset = names_symoff(witness.names, witness.ip), insn = 0;
	struct elf_file module;
	const uint8_t *data;
	struct bytes code;
	ssize_t size;

	while (reader && image->len < MOST_MODULE && (size = reader_next(reader, &data)) > 0)
		g_byte_array_append(image, data, size);
	g_clear_pointer(&reader, reader_close);
	if (!image->len || !elf_file_open_image(&module, (char *)image->data, image->len))
		return 0;
	code = module_function(&module, witness.names->sym);
	if (insn_may_be(witness.insn, function_insn(code, offset)))
		insn = function_insn(code, offset + (ip - witness.ip));
	elf_file_close(&module);
	return insn;
}

uint64_t kernel_code_read(const struct origin *origin, const char *symfs, struct witness witness,
			  uint64_t ip)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	const char *dso = witness.names->dso, *release = origin->kernel_release;
	g_autofree char *folder = NULL, *name = NULL;
	uint64_t insn = 0;

	if (origin->kernel_build_id && origin->kernel_build_id == running_build_id())
		insn = running_insn(witness, ip);
	if (insn || !release || strchr(release, '/') || !witness.names->sym || !dso ||
	    !g_pattern_match_simple("[?*]", dso))
		return insn;
	folder = g_build_filename(symfs ?: "/", "lib/modules", release, NULL);
	name = g_strndup(dso + 1, strlen(dso) - 2);
	modules_list(paths, folder, name, 0);
	for (unsigned int i = 0; i < paths->len && !insn; i++)
		insn = module_insn(paths->pdata[i], witness, ip);
	return insn;
}
