// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/kernel.h"

#include <errno.h>

#include "base/message.h"
#include "symbols/running.h"

int kernel_read_vmlinux(struct kernel *kernel, const char *path, const char *symfs,
			unsigned int needs)
{
	struct elf_file file;
	struct object *object;

	if (!elf_file_open(&file, path))
		return fail("%s: %s", path,
			    errno == ENOEXEC
				    ? "not an ELF file; --vmlinux takes the uncompressed kernel"
				    : g_strerror(errno));
	kernel->vmlinux = object = object_new(&file, path, symfs, needs);
	kernel->vmlinux_path = path;
	if (!object_extent(object).end)
		return fail(
			"%s: it has no symbols; give the vmlinux of the kernel's debug package, or --kallsyms",
			path);
	kernel->linked = (struct kernel_layout){
		.text = { object_marker(object, "_stext"), object_marker(object, "_etext") },
		.init = { object_marker(object, "__init_begin"),
			  object_marker(object, "__init_end") },
	};
	return 0;
}

static void kernel_refuse_vmlinux(struct kernel *kernel, const char *why)
{
	note("%s: not the traced kernel (%s), so no names are taken from it; give that kernel's vmlinux",
	     kernel->vmlinux_path, why);
	g_clear_pointer(&kernel->vmlinux, object_free);
}

/* Only kallsyms knows where the kernel really ran. */
static void kernel_relocate(struct kernel *kernel)
{
	struct extent ran, linked = kernel->linked.text;

	if (!kernel->kallsyms || !kernel->vmlinux)
		return;
	ran = kernel->kallsyms->layout.text;
	if (!ran.start || !linked.start)
		return;
	kernel->bias = ran.start - linked.start;
	if (ran.end && linked.end && ran.end - linked.end != kernel->bias)
		kernel_refuse_vmlinux(kernel, "its code has another size than in kallsyms");
}

int kernel_read_kallsyms(struct kernel *kernel, const char *path)
{
	kallsyms_free(kernel->kallsyms);
	kernel->kallsyms = kallsyms_read(path, kernel->modules);
	kernel_relocate(kernel);
	return kernel->kallsyms ? 0 : -1;
}

bool kernel_follow_running(struct kernel *kernel)
{
	g_autofree char *before = NULL;

	/* One message about unreadable symbols is enough. */
	if (kernel->modules && !kernel->kallsyms)
		return false;
	before = kernel->modules;
	kernel->modules = running_modules();
	if (!g_strcmp0(before, kernel->modules))
		return false;
	kernel_read_kallsyms(kernel, "/proc/kallsyms");
	return true;
}

void kernel_expect(struct kernel *kernel, const char *build_id)
{
	const char *its = kernel->vmlinux ? object_build_id(kernel->vmlinux) : NULL;
	g_autofree char *why = NULL;

	if (!kernel->vmlinux || !build_id || !g_strcmp0(its, build_id))
		return;
	why = g_strdup_printf("its build id is %s, not %s", its ?: "missing", build_id);
	kernel_refuse_vmlinux(kernel, why);
}

void kernel_clear(struct kernel *kernel)
{
	kallsyms_free(kernel->kallsyms);
	object_free(kernel->vmlinux);
	g_free(kernel->modules);
}

static struct extent kernel_moved(const struct kernel *kernel, struct extent linked)
{
	return (struct extent){ linked.start + kernel->bias, linked.end + kernel->bias };
}

/* The addresses that get their names from vmlinux. All others go by kallsyms. */
static struct extent kernel_image(const struct kernel *kernel)
{
	return kernel->vmlinux ? kernel_moved(kernel, object_extent(kernel->vmlinux))
			       : (struct extent){};
}

struct place kernel_place(struct kernel *kernel, uint64_t address, const struct htmtap_record *rec)
{
	struct extent image = kernel_image(kernel);
	struct symbol *symbol;
	struct place place = {};

	if (extent_holds(&image, address)) {
		place = object_place(kernel->vmlinux, address - kernel->bias, rec);
		place.dso = intern(KERNEL_DSO);
		return place;
	}
	symbol = kernel->kallsyms ? symtab_find(kernel->kallsyms->symtab, address, NULL) : NULL;
	if (symbol) {
		place.sym = symbol_name(symbol);
		place.aliases = symbol->aliases;
		place.symoff = address - symbol->extent.start;
		place.dso = symbol->data;
	}
	return place;
}

const char *kernel_function(struct kernel *kernel, uint64_t address)
{
	struct extent image = kernel_image(kernel);
	struct symbol *symbol;

	if (extent_holds(&image, address))
		return object_function(kernel->vmlinux, address - kernel->bias);
	symbol = kernel->kallsyms ? symtab_find(kernel->kallsyms->symtab, address, NULL) : NULL;
	return symbol ? symbol_name(symbol) : NULL;
}

/* Takes @hole out of @extent, and keeps the side that @address is on. */
static void extent_avoid(struct extent *extent, const struct extent *hole, uint64_t address)
{
	if (hole->start >= hole->end)
		return;
	if (address < hole->start)
		extent->end = MIN(extent->end, hole->start);
	else
		extent->start = MAX(extent->start, hole->end);
}

static struct variable kernel_listed_variable(struct kernel *kernel, uint64_t address)
{
	struct variable variable = { { 0, UINT64_MAX } };
	struct symbol *symbol;

	if (!kernel->kallsyms)
		return variable;
	symbol = symtab_find(kernel->kallsyms->symtab, address, &variable.extent);
	if (symbol) {
		variable.name = symbol_name(symbol);
		variable.start = symbol->extent.start;
	}
	return variable;
}

struct variable kernel_variable(struct kernel *kernel, uint64_t address)
{
	struct extent image = kernel_image(kernel), init = {};
	struct variable variable;

	if (kernel->vmlinux)
		init = kernel_moved(kernel, kernel->linked.init);
	else if (kernel->kallsyms)
		init = kernel->kallsyms->layout.init;
	if (extent_holds(&init, address))
		return (struct variable){ init };
	if (extent_holds(&image, address)) {
		variable = object_variable(kernel->vmlinux, address - kernel->bias);
		variable.extent = kernel_moved(kernel, variable.extent);
		variable.start += kernel->bias;
	} else {
		variable = kernel_listed_variable(kernel, address);
		extent_avoid(&variable.extent, &image, address);
	}
	extent_avoid(&variable.extent, &init, address);
	return variable;
}
