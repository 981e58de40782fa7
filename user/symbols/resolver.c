// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/resolver.h"

#include <htmtap/branch.h>
#include <htmtap/facts.h>

#include "symbols/registers.h"

#define MAX_STEPS 20000 /* over all paths; glibc's resolvers take under 1,000 */
#define REGISTER_TOC 2
#define REGISTER_RESULT 3
#define REGISTER_ENTRY 12 /* holds the address of the global entry */
#define OPCODE_PREFIX 1
#define OPCODE_ADDI 14
#define OPCODE_LD 58
#define OPCODE_PLD 57

/* A place that some path reaches, and the constants that it brings there. It has no padding. */
struct path {
	uint64_t ip;
	uint64_t known; /* a bit for each register */
	uint64_t values[REGISTERS];
};

struct walk {
	const struct elf_file *file;
	const GArray *code;
	GHashTable *results;
	GHashTable *seen; /* GBytes of paths */
	GArray *pending;  /* of paths */
	unsigned int steps;
	bool complete;
};

static void walk_add(struct walk *walk, uint64_t ip, const struct registers *registers)
{
	struct path path = { ip };

	for (unsigned int i = 0; i < REGISTERS; i++) {
		if (pointer_is_constant(registers->value[i])) {
			path.known |= 1ULL << i;
			path.values[i] = registers->value[i].offset;
		}
	}
	if (g_hash_table_add(walk->seen, g_bytes_new(&path, sizeof(path))))
		g_array_append_val(walk->pending, path);
}

/* What the loader stores at @address. False unless a relocation is for that address. */
static bool relocation_value(const struct elf_file *file, uint64_t address, struct pointer *value)
{
	GElf_Rela rela;
	GElf_Shdr header;
	Elf_Data *relocations = elf_getdata(elf_file_section(file, ".rela.dyn", &header), NULL);
	GElf_Sym sym;

	for (int i = 0; relocations && gelf_getrela(relocations, i, &rela); i++) {
		int type = GELF_R_TYPE(rela.r_info);

		if (rela.r_offset != address)
			continue;
		*value = POINTER_UNKNOWN;
		if (type == R_PPC64_RELATIVE)
			*value = pointer_constant(rela.r_addend);
		else if ((type == R_PPC64_ADDR64 || type == R_PPC64_GLOB_DAT) &&
			 gelf_getsym(elf_file_data(file, ".dynsym"), GELF_R_SYM(rela.r_info),
				     &sym) &&
			 sym.st_shndx != SHN_UNDEF && GELF_ST_TYPE(sym.st_info) == STT_FUNC)
			*value = pointer_constant(sym.st_value + rela.r_addend);
		return true;
	}
	return false;
}

/* The program may change any memory but its GOT. */
static struct pointer got_value(const struct elf_file *file, uint64_t address)
{
	struct pointer value = POINTER_UNKNOWN;
	GElf_Shdr got;
	Elf_Data *data;

	if (!elf_file_section(file, ".got", &got) || address - got.sh_addr >= got.sh_size ||
	    address % sizeof(uint64_t) || relocation_value(file, address, &value))
		return value;
	data = elf_getdata_rawchunk(file->elf, got.sh_offset + address - got.sh_addr,
				    sizeof(uint64_t), ELF_T_XWORD);
	if (data && !((uintptr_t)data->d_buf % sizeof(uint64_t)))
		value = pointer_constant(*(const uint64_t *)data->d_buf);
	return value;
}

static struct type *no_global(void *owner, uint64_t *address)
{
	return NULL;
}

/* (RA|0) of the ISA, or the instruction's own address if it is PC-relative */
static struct pointer insn_base(const struct registers *registers, uint64_t ip, uint64_t insn)
{
	unsigned int base = htmtap_bits32(insn, 11, 15);

	if (insn >> 32 & HTMTAP_PREFIX_RELATIVE)
		return pointer_constant(ip);
	return base ? registers->value[base] : pointer_constant(0);
}

/* registers_run(), and what that leaves unknown: paddi, and loads from the GOT */
static void walk_run(const struct walk *walk, struct registers *registers, uint64_t ip,
		     uint64_t insn)
{
	static const struct memory_types untyped = { .global = no_global };
	struct pointer *result = &registers->value[htmtap_bits32(insn, 6, 10)];
	struct pointer base = insn_base(registers, ip, insn), toc = registers->value[REGISTER_TOC];
	unsigned int opcode = htmtap_bits32(insn, 0, 5);
	bool prefixed = insn >> 32;
	bool loads = prefixed ? opcode == OPCODE_PLD : opcode == OPCODE_LD && !(insn & 3);
	int64_t offset = prefixed ? htmtap_sign_extend(insn >> 32 << 16 | (uint16_t)insn, 34)
				  : (int16_t)insn;

	registers_run(registers, &untyped, ip, insn);
	if (pointer_is_constant(base) && loads)
		*result = got_value(walk->file, base.offset + offset);
	else if (pointer_is_constant(base) && prefixed && opcode == OPCODE_ADDI)
		*result = pointer_constant(base.offset + offset);
	/* After a call, the TOC pointer is the same or is reloaded. */
	if (!pointer_is_constant(registers->value[REGISTER_TOC]))
		registers->value[REGISTER_TOC] = toc;
}

/* isel makes two paths. This adds one, and leaves @registers as the other. */
static void walk_select(struct walk *walk, struct registers *registers, uint64_t ip, uint32_t insn)
{
	struct pointer *result = &registers->value[htmtap_bits32(insn, 6, 10)];
	struct pointer other = registers->value[htmtap_bits32(insn, 16, 20)];

	*result = insn_base(registers, ip, insn);
	walk_add(walk, ip + 4, registers);
	*result = other;
}

/* For a jump or a return. False if it is always taken. */
static bool walk_branch(struct walk *walk, const struct registers *registers, uint64_t ip,
			uint32_t insn, enum htmtap_branch branch)
{
	enum htmtap_flow flow = htmtap_branch_flow(insn);
	struct pointer result = registers->value[REGISTER_RESULT];

	if (flow == HTMTAP_FLOW_DIRECT || flow == HTMTAP_FLOW_DIRECT_IF)
		walk_add(walk, htmtap_direct_target(insn, ip), registers);
	else if (branch == HTMTAP_BRANCH_RETURN && pointer_is_constant(result))
		g_hash_table_add(walk->results, GSIZE_TO_POINTER(result.offset));
	else
		walk->complete = false;
	return flow == HTMTAP_FLOW_DIRECT_IF || flow == HTMTAP_FLOW_INDIRECT_IF;
}

/* With its prefix in the high half. False outside the code. */
static bool walk_fetch(const struct walk *walk, uint64_t ip, uint64_t *insn)
{
	const uint32_t *words = code_words(walk->code, (struct extent){ ip, ip + 4 });

	*insn = words ? words[0] : 0;
	if (htmtap_bits32(*insn, 0, 5) != OPCODE_PREFIX)
		return words;
	words = code_words(walk->code, (struct extent){ ip, ip + 8 });
	*insn = words ? *insn << 32 | words[1] : 0;
	return words;
}

static void walk_path(struct walk *walk, struct path path)
{
	struct registers registers = {};
	struct htmtap_facts facts;
	uint64_t insn;

	for (unsigned int i = 0; i < REGISTERS; i++)
		registers.value[i] =
			path.known >> i & 1 ? pointer_constant(path.values[i]) : POINTER_UNKNOWN;
	for (uint64_t ip = path.ip; walk->steps++ < MAX_STEPS && walk_fetch(walk, ip, &insn);
	     ip += insn >> 32 ? 8 : 4) {
		/* A traceback table begins so, after a call that does not return. */
		if (!insn)
			return;
		htmtap_facts_find(&facts, insn);
		if (facts.branch == HTMTAP_BRANCH_JUMP || facts.branch == HTMTAP_BRANCH_RETURN) {
			if (!walk_branch(walk, &registers, ip, insn, facts.branch))
				return;
		} else if (!(insn >> 32) && htmtap_is_isel(insn)) {
			walk_select(walk, &registers, ip, insn);
		} else {
			walk_run(walk, &registers, ip, insn);
		}
	}
	walk->complete = false;
}

bool resolver_results(const struct elf_file *file, const GArray *code, uint64_t entry,
		      GHashTable *results)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, NULL);
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(struct path));
	struct walk walk = { file, code, results, seen, pending, .complete = true };
	struct path first = { entry, 1ULL << REGISTER_ENTRY, { [REGISTER_ENTRY] = entry } };

	g_array_append_val(pending, first);
	for (unsigned int i = 0; i < pending->len; i++)
		walk_path(&walk, g_array_index(pending, struct path, i));
	return walk.complete;
}
