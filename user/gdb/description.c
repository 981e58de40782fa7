// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/description.h"

#include "gdb/packet.h"

#define SOURCE_PC SLOTS
#define SOURCE_NONE (SLOTS + 1)

#define VECTOR_TYPE                                                                                \
	"<vector id='v4f' type='ieee_single' count='4'/><vector id='v4i' type='int32' count='4'/>" \
	"<vector id='v8i' type='int16' count='8'/><vector id='v16i' type='int8' count='16'/>"      \
	"<union id='vec128'><field name='uint128' type='uint128'/>"                                \
	"<field name='v4_float' type='v4f'/><field name='v4_int32' type='v4i'/>"                   \
	"<field name='v8_int16' type='v8i'/><field name='v16_int8' type='v16i'/></union>"

/* gdb insists on every one of these in its feature. No trace shows all bits of cr or xer. */
static const struct register_group {
	const char *feature; /* that begins here, or NULL */
	const char *name;
	const char *suffix; /* after the number, if there are 32 */
	unsigned int bytes;
	const char *type;
	unsigned int slot; /* of the first; its more significant half, if it has two */
	unsigned int stride;
} groups[] = {
	{ "core", "r", "", 8, "uint64", 0, 1 },
	{ NULL, "pc", NULL, 8, "code_ptr", SOURCE_PC },
	{ NULL, "msr", NULL, 8, "uint64", SOURCE_NONE },
	{ NULL, "cr", NULL, 4, "uint32", SOURCE_NONE },
	{ NULL, "lr", NULL, 8, "code_ptr", SLOT_LR },
	{ NULL, "ctr", NULL, 8, "uint64", SLOT_CTR },
	{ NULL, "xer", NULL, 4, "uint32", SOURCE_NONE },
	{ "fpu", "f", "", 8, "ieee_double", SLOT_VSR, 2 },
	{ NULL, "fpscr", NULL, 8, "uint64", SOURCE_NONE },
	{ "altivec", "vr", "", 16, "vec128", SLOT_VSR + 64, 2 },
	{ NULL, "vscr", NULL, 4, "uint32", SOURCE_NONE },
	{ NULL, "vrsave", NULL, 4, "uint32", SOURCE_NONE },
	{ "vsx", "vs", "h", 8, "uint64", SLOT_VSR + 1, 2 },
};

static unsigned int group_count(const struct register_group *group)
{
	return group->suffix ? 32 : 1;
}

static void group_append(GString *xml, const struct register_group *group)
{
	if (group->feature)
		g_string_append_printf(xml, "%s<feature name='org.gnu.gdb.power.%s'>%s",
				       group > groups ? "</feature>" : "", group->feature,
				       group->bytes == 16 ? VECTOR_TYPE : "");
	for (unsigned int i = 0; i < group_count(group); i++) {
		g_string_append_printf(xml, "<reg name='%s", group->name);
		if (group->suffix)
			g_string_append_printf(xml, "%u%s", i, group->suffix);
		g_string_append_printf(xml, "' bitsize='%u' type='%s'/>", 8 * group->bytes,
				       group->type);
	}
}

void description_append(GString *xml, bool is_linux_process)
{
	g_string_append_printf(xml,
			       "<?xml version='1.0'?><target version='1.0'>"
			       "<architecture>powerpc:common64</architecture><osabi>%s</osabi>",
			       is_linux_process ? "GNU/Linux" : "none");
	for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
		group_append(xml, &groups[i]);
	g_string_append(xml, "</feature></target>");
}

static void append_register(GString *hex, const struct register_file *file, unsigned int slot,
			    unsigned int bytes)
{
	struct known high = {}, low = {};
	uint64_t words[2];

	if (slot == SOURCE_PC) {
		high = low = file->pc;
	} else if (slot != SOURCE_NONE) {
		high = file->slots[slot];
		low = file->slots[slot + (bytes == 16)];
	}
	words[0] = GUINT64_TO_LE(low.number);
	words[1] = GUINT64_TO_LE(high.number);
	if (high.certainty && low.certainty)
		append_hex(hex, words, bytes);
	else
		while (bytes--)
			g_string_append(hex, "xx");
}

bool description_append_register(GString *hex, const struct register_file *file, uint64_t number)
{
	for (const struct register_group *group = groups; group < groups + G_N_ELEMENTS(groups);
	     number -= group_count(group++)) {
		if (number < group_count(group)) {
			append_register(hex, file, group->slot + number * group->stride,
					group->bytes);
			return true;
		}
	}
	return false;
}
