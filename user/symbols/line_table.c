// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/line_table.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/base.h"
#include "base/cursor.h"

#define DWARF64_ESCAPE 0xffffffff
#define OPCODE_MAX 255
#define MD5_SIZE 16

/* The state machine of DWARF 5, section 6.2 */
struct line_program {
	struct cursor code;
	struct cursor tables; /* of folders and files, if they are as in DWARF 5 */
	size_t offset_size;
	bool big_endian;
	uint8_t insn_length;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 on */

	struct line_row now;
	struct line_row last; /* it ends where the next begins */
	bool has_last;
	bool discarded; /* the rest of this sequence */
	GArray *rows;
};

static uint64_t take_fixed(const struct line_program *program, struct cursor *cursor, size_t size)
{
	uint64_t value = cursor_number(cursor, size);

	return program->big_endian ? GUINT64_SWAP_LE_BE(value) >> (64 - 8 * size) : value;
}

static uint64_t take_leb128(struct cursor *cursor, bool is_signed)
{
	unsigned int shift = 0;
	uint64_t value = 0, byte;

	do {
		byte = cursor_number(cursor, 1);
		value |= (byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80 && shift < 64);
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static bool program_open(struct line_program *program, struct cursor section)
{
	uint64_t length = take_fixed(program, &section, 4);
	size_t offset_size = length == DWARF64_ESCAPE ? 8 : 4;
	struct cursor *code = &program->code, header;
	unsigned int version;

	if (length == DWARF64_ESCAPE)
		length = take_fixed(program, &section, 8);
	*code = cursor_take(&section, length, 1);
	version = take_fixed(program, code, 2);
	cursor_take(code, version >= 5, 2); /* address_size, segment_selector_size */
	header = cursor_take(code, take_fixed(program, code, offset_size), 1);
	program->insn_length = cursor_number(&header, 1);
	cursor_take(&header, version >= 4, 1); /* maximum_operations_per_instruction */
	cursor_take(&header, 1, 1);	       /* default_is_stmt */
	program->line_base = cursor_number(&header, 1);
	program->line_range = cursor_number(&header, 1);
	program->opcode_base = cursor_number(&header, 1);
	program->operand_counts = cursor_take(&header, program->opcode_base - 1, 1).at;
	program->offset_size = offset_size;
	if (version == 5)
		program->tables = header;
	return version >= 2 && version <= 5 && !header.overrun && program->line_range;
}

static void program_begin_sequence(struct line_program *program)
{
	program->now = (struct line_row){ .file = 1, .line = 1 };
	program->has_last = program->discarded = false;
}

/* Of several rows at one address the last counts, as in addr2line. */
static void program_emit(struct line_program *program)
{
	program->last.end = program->now.start;
	if (program->has_last && !program->discarded && program->last.start < program->last.end)
		g_array_append_val(program->rows, program->last);
	program->last = program->now;
	program->has_last = true;
}

static void program_extended(struct line_program *program)
{
	struct cursor operands = cursor_take(&program->code, take_leb128(&program->code, false), 1);
	unsigned int opcode = cursor_number(&operands, 1);

	if (opcode == DW_LNE_end_sequence) {
		program_emit(program);
		program_begin_sequence(program);
	} else if (opcode == DW_LNE_set_address && (operands.left == 4 || operands.left == 8)) {
		program->now.start = take_fixed(program, &operands, operands.left);
		program->discarded |= address_is_discarded(program->now.start);
	}
}

static void program_advance(struct line_program *program, unsigned int special)
{
	program->now.start +=
		(special - program->opcode_base) / program->line_range * program->insn_length;
}

static void program_step(struct line_program *program)
{
	struct cursor *code = &program->code;
	unsigned int opcode = cursor_number(code, 1);

	if (opcode >= program->opcode_base) {
		program_advance(program, opcode);
		program->now.line +=
			program->line_base + (opcode - program->opcode_base) % program->line_range;
		program_emit(program);
		return;
	}
	switch (opcode) {
	case 0:
		program_extended(program);
		break;
	case DW_LNS_copy:
		program_emit(program);
		break;
	case DW_LNS_advance_pc:
		program->now.start += take_leb128(code, false) * program->insn_length;
		break;
	case DW_LNS_advance_line:
		program->now.line += take_leb128(code, true);
		break;
	case DW_LNS_set_file:
		program->now.file = take_leb128(code, false);
		break;
	case DW_LNS_const_add_pc:
		program_advance(program, OPCODE_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		program->now.start += take_fixed(program, code, 2);
		break;
	default:
		for (unsigned int i = program->operand_counts[opcode - 1]; i; i--)
			take_leb128(code, false);
	}
}

static int row_compare(const void *left, const void *right)
{
	const struct line_row *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static bool program_open_unit(struct line_program *program, const Elf_Data *section,
			      Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	struct cursor cursor;
	Dwarf_Word offset;

	if (!section || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return false;
	program->big_endian = elf_file_is_big_endian(dwarf_getelf(dwarf_cu_getdwarf(unit->cu)));
	cursor = (struct cursor){ section->d_buf, section->d_size };
	cursor_take(&cursor, offset, 1);
	return program_open(program, cursor);
}

GArray *line_table_read(const Elf_Data *section, Dwarf_Die *unit)
{
	struct line_program program = { .rows = g_array_new(false, false,
							    sizeof(struct line_row)) };

	if (!program_open_unit(&program, section, unit))
		return program.rows;
	program_begin_sequence(&program);
	while (program.code.left)
		program_step(&program);
	g_array_sort(program.rows, row_compare);
	return program.rows;
}

/* Takes a value of the tables, and at least one byte. An unknown form ends them. */
static struct cursor program_take_form(struct line_program *program, uint64_t form)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1,   [DW_FORM_data2] = 2, [DW_FORM_data4] = 4,
		[DW_FORM_data8] = 8,   [DW_FORM_strx1] = 1, [DW_FORM_strx2] = 2,
		[DW_FORM_data16] = 16, [DW_FORM_strx3] = 3, [DW_FORM_strx4] = 4,
	};
	struct cursor *tables = &program->tables;

	switch (form) {
	case DW_FORM_string:
		return cursor_take(tables, strnlen((const char *)tables->at, tables->left) + 1, 1);
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
		return cursor_take(tables, 1, program->offset_size);
	case DW_FORM_udata:
	case DW_FORM_strx:
		take_leb128(tables, false);
		return (struct cursor){};
	case DW_FORM_block:
		return cursor_take(tables, take_leb128(tables, false), 1);
	default:
		return cursor_take(
			tables, form < sizeof(sizes) && sizes[form] ? sizes[form] : UINT64_MAX, 1);
	}
}

/* The table of folders, or that of files. An assembler writes zeros for an MD5 that it lacks. */
static void program_take_table(struct line_program *program, GPtrArray *checksums)
{
	static const uint8_t none[MD5_SIZE];
	struct cursor *tables = &program->tables;
	unsigned int fields = cursor_number(tables, 1);
	struct cursor formats = *tables;

	for (unsigned int i = 0; i < 2 * fields; i++)
		take_leb128(tables, false);
	for (uint64_t count = take_leb128(tables, false); count && fields && tables->left;
	     count--) {
		struct cursor format = formats;
		const char *md5 = NULL;

		for (unsigned int i = 0; i < fields; i++) {
			uint64_t content = take_leb128(&format, false);
			struct cursor value =
				program_take_form(program, take_leb128(&format, false));

			if (content == DW_LNCT_MD5 && value.left == MD5_SIZE &&
			    memcmp(value.at, none, MD5_SIZE) != 0)
				md5 = build_id_string(value.at, MD5_SIZE);
		}
		g_ptr_array_add(checksums, (void *)md5);
	}
}

GPtrArray *line_table_checksums(const Elf_Data *section, Dwarf_Die *unit)
{
	GPtrArray *checksums = g_ptr_array_new();
	struct line_program program = {};

	if (!program_open_unit(&program, section, unit) || !program.tables.left)
		return checksums;
	program_take_table(&program, checksums);
	g_ptr_array_set_size(checksums, 0);
	program_take_table(&program, checksums);
	return checksums;
}

static int row_match(const void *key, const void *element)
{
	uint64_t address = *(const uint64_t *)key;
	const struct line_row *row = element;

	return (address >= row->end) - (address < row->start);
}

const struct line_row *line_table_find(const GArray *rows, uint64_t address)
{
	if (!rows->len)
		return NULL;
	return bsearch(&address, rows->data, rows->len, sizeof(struct line_row), row_match);
}
