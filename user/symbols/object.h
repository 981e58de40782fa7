/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One program, library or vmlinux, with the names of its addresses as it was linked. */
#ifndef SYMBOLS_OBJECT_H
#define SYMBOLS_OBJECT_H

#include "stream/sink.h"
#include "symbols/elf_file.h"
#include "symbols/inlined.h"
#include "symbols/symtab.h"

#define NEED_DWARF (NEED_SRCLINE | NEED_ADDR_TYPE)

struct object;

/* What is known of an instruction wherever it runs. Strings are interned, or NULL. */
struct place {
	const char *sym;
	const char *aliases;
	const char *dso;
	const char *srcline;
	const char *srcfile;
	const char *srcsum;
	const char *inlined;
	const char *addr_type;	/* by the pointers in its registers */
	const char *target_sym; /* not set here: it depends on where the code was loaded */
	uint64_t symoff;
	uint64_t dso_ip; /* its address as the ELF file was linked */
	bool has_dso_ip;
};

/* A global variable; or, without a name, the space between two. */
struct variable {
	struct extent extent;
	const char *name;
	struct type *type;
	uint64_t start; /* with name: what an offset counts from. The extent may be narrower. */
};

/* Takes @file over, and reads all that @needs will ask for. No descriptor stays open. */
struct object *object_new(struct elf_file *file, const char *path, const char *symfs,
			  unsigned int needs);
void object_free(struct object *object);

const char *object_build_id(const struct object *object);
/* From its first symbol to the end of its last; empty if it has none. */
struct extent object_extent(const struct object *object);
/* The value of a symbol, also of one that only marks a place; or 0. */
uint64_t object_marker(const struct object *object, const char *name);

/* GArrays of struct symbol and of struct segment */
const GArray *object_symtab(const struct object *object);
const GArray *object_code(const struct object *object);

/* NULL without DWARF, or if nothing needs that */
struct debug_info *object_debug_info(const struct object *object);

/* code_locate() */
bool object_locate(const struct object *object, uint64_t offset, uint64_t insn, uint64_t *address);
/* code_mapped_at() */
bool object_mapped_at(const struct object *object, uint64_t offset, uint64_t size,
		      uint64_t *address);

/* All but the dso of @rec's instruction at @address. A mark gets the line that asked for it. */
struct place object_place(struct object *object, uint64_t address, const struct htmtap_record *rec);
/* With target_sym, for user code */
struct place object_site_place(struct object *object, uint64_t address,
			       const struct htmtap_record *rec);
/* The symbol of the code at @address, or NULL. */
const char *object_function(struct object *object, uint64_t address);
/* Offers each symbol and stand-in to @is_wanted, until that returns true. */
bool object_find_function(struct object *object, bool (*is_wanted)(struct symbol *, void *),
			  void *data);
/* Its path if an instruction has gone without a name or a line for that reason; else NULL. */
const char *object_lacking_debug_file(const struct object *object);
/* As source_own_line() */
const char *object_own_line(struct object *object, uint64_t address);
/* It finds nothing without NEED_INLINED, or without DWARF. */
void object_find_inlined(struct object *object, const struct inlined_search *search);
struct variable object_variable(struct object *object, uint64_t address);

static inline uint64_t record_insn(const struct htmtap_record *rec)
{
	return rec->type == HTMTAP_INSN && rec->flags & HTMTAP_HAS_INSN ? rec->insn : 0;
}

/* A system call, and the return from one, lead to code of another mode. */
static inline bool record_has_near_target(const struct htmtap_record *rec)
{
	return rec->flags & HTMTAP_HAS_TARGET && rec->facts.branch != HTMTAP_BRANCH_SYSCALL &&
	       rec->facts.branch != HTMTAP_BRANCH_SYSRET;
}

#endif
