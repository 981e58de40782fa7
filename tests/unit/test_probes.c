// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a function gets its probes, and which instructions of a trace are those of probes. */
#include <glib.h>

#include <htmtap/facts.h>

#include "lib/one_record.h"
#include "live/probe_sites.h"
#include "pipeline/probes.h"

#define B(words) (0x48000000 | ((4 * (words)) & 0x3fffffc))
#define BL(words) (B(words) | 1)
#define BNE(words) (0x40820000 | ((4 * (words)) & 0xfffc))
#define BLR 0x4e800020
#define BEQLR 0x4d820020
#define BCTR 0x4e800420
#define RFID 0x4c000024
#define NOP 0x60000000
#define MFLR 0x7c0802a6
#define MTCTR(r) (0x7c0903a6 | (r) << 21)
#define ADDI(r) (0x38000001 | (r) << 21 | (r) << 16)
#define STDU_R1 0xf821ffe1
#define LD_GUARD 0xeade0010
#define LDARX 0x7d2018a8
#define STDCX 0x7d2019ad
#define LXVL 0x7c432a1b
#define PLD 0x04100000, 0xe5400008

static char *sites_to_string(const struct probe_sites *sites)
{
	GString *text = g_string_new(sites->is_go ? "go " : "");

	if (sites->refusal) {
		g_string_append(text, "refused");
		return g_string_free(text, false);
	}
	g_string_append(text, sites->after_loop ? "after loop" : sites->late ? "late" : "entry");
	for (unsigned int i = 0; i < sites->entry_count; i++)
		g_string_append_printf(text, " %u", sites->entries[i]);
	g_string_append(text, sites->own_returns ? ", returns" : ", caller");
	for (unsigned int i = 0; i < sites->return_count; i++)
		g_string_append_printf(text, " %u", sites->returns[i]);
	return g_string_free(text, false);
}

static void check_sites(const char *expected, const uint32_t *words, unsigned int count)
{
	struct probe_sites sites =
		probe_sites_find(&(struct function_body){ words, count, 0, true });
	g_autofree char *text = sites_to_string(&sites);

	g_assert_cmpstr(text, ==, expected);
}

#define SITES(expected, ...)                                                                       \
	check_sites(expected, (const uint32_t[]){ __VA_ARGS__ },                                   \
		    G_N_ELEMENTS(((const uint32_t[]){ __VA_ARGS__ })))

static void test_entries(void)
{
	SITES("entry 0, returns 0", BLR);
	SITES("late 1, returns 2", LXVL, ADDI(3), BLR);
	SITES("late 1, returns 1", ADDI(31), BLR);
	SITES("late 2, returns 2", PLD, BLR);
	SITES("late 4, returns 4", LDARX, ADDI(9), STDCX, BNE(-3), BLR);
	SITES("late 3, returns 3", LDARX, ADDI(9), STDCX, BEQLR, B(-4));
	SITES("after loop 2, returns 2", ADDI(3), BNE(-1), BLR);
	SITES("go late 5, returns 6", LD_GUARD, BNE(4), MFLR, BL(99), B(-4), STDU_R1, BLR);
	SITES("go late 4, returns 4", LD_GUARD + 8, BNE(3), BL(99), B(-3), BLR);
	SITES("refused", ADDI(3), BEQLR, B(-2));
	SITES("refused", LDARX, BEQLR, STDCX, BLR);
	SITES("refused", MFLR, STDU_R1, BL(99), BNE(-3), BLR);
	SITES("refused", LXVL, LXVL);
}

static void test_returns(void)
{
	SITES("entry 0, returns 1 3", NOP, BEQLR, NOP, BLR, 0, 0x180);
	SITES("entry 0, returns", MFLR, BL(99), NOP);
	SITES("entry 0, returns 5 6", NOP, MTCTR(9), BCTR, 8, 12, BLR, BLR, 0, 0x180);
	SITES("entry 0, caller", NOP, MTCTR(12), BCTR, BLR);
	SITES("entry 0, caller", NOP, BEQLR, B(99));
	SITES("entry 0, caller", NOP, BNE(-9), BLR);
	SITES("entry 0, caller", NOP, ADDI(3), BEQLR, B(-2));
	SITES("entry 0, caller", NOP, LDARX, BEQLR, STDCX, BLR);
	SITES("entry 0, caller", NOP, BEQLR, ADDI(3));
	/* The second may be data. */
	SITES("entry 0, caller", NOP, BLR, BLR);
}

#define KERNEL 0xc000000000100000
#define PROGRAM_CHECK 0xc000000000004700
#define TIMER 0xc000000000004900
#define USER 0x10000000

struct traced {
	bool is_probe;
	uint32_t insn;
	const char *sym;
	uint64_t symoff;
	uint64_t ip; /* KERNEL if 0 */
};

static void ignore_batch(struct stage *stage, struct batch *batch)
{
}

static void check_trace(const struct traced *trace, size_t count)
{
	struct stage *probes = probes_new();
	struct summary summary = {};

	probes->ledger = &(struct ledger){ &summary };
	probes->next = &(struct stage){ .batch = ignore_batch };
	for (const struct traced *at = trace; at < trace + count; at++) {
		struct htmtap_site site = { .type = HTMTAP_INSN,
					    .mode = at->ip == USER ? HTMTAP_MODE_USER
								   : HTMTAP_MODE_KERNEL,
					    .insn = at->insn,
					    .ip.ea = at->ip ?: KERNEL };
		struct code_names names = { intern(at->sym), .sym_start = site.ip.ea - at->symoff };
		struct visit visit;
		struct batch batch;
		bool is_probe;

		htmtap_facts_find(&site.facts, site.insn);
		batch = batch_of_one(&visit, &site, &names);
		probes->batch(probes, &batch);
		is_probe = !batch.selected;
		run_table_unref(batch.table);
		g_assert_cmpint(is_probe ? at - trace : -1, ==, at->is_probe ? at - trace : -1);
	}
	probes->free(probes);
}

#define TRACE(...)                                                                                 \
	check_trace((const struct traced[]){ __VA_ARGS__ },                                        \
		    G_N_ELEMENTS(((const struct traced[]){ __VA_ARGS__ })))

static void test_ftrace(void)
{
	/* As in RHEL 9, with an interrupt before the way back ends */
	TRACE({ false, BL(9), "f", 12 }, { true, BL(9), "ftrace_regs_caller" },
	      { true, B(9), "handler" }, { true, BLR, "tail_called", 8 },
	      { true, B(9), "ftrace_regs_call", 4 }, { true, B(1), "ftrace_caller_common" },
	      { true, BCTR, "ftrace_graph_stub" }, { true, RFID, "timer", 0, TIMER },
	      { false, NOP, "f", 16 });
	/* With an out-of-line stub */
	TRACE({ false, B(9), "f", 8 }, { true, BL(9), "ftrace_ool_stub_text", 4 },
	      { true, BLR, "ftrace_regs_caller" }, { true, B(-9), "ftrace_ool_stub_text", 12 },
	      { false, NOP, "f", 12 });
	/* The handler calls the probed function. */
	TRACE({ false, BL(9), "f", 4 }, { true, BL(9), "ftrace_regs_caller" },
	      { true, BL(9), "f", 4 }, { true, BCTR, "ftrace_regs_caller" }, { true, BLR, "f", 8 },
	      { true, BCTR, "ftrace_regs_call", 4 }, { false, NOP, "f", 8 });
}

static void test_breakpoints(void)
{
	TRACE({ false, NOP, "main", 0, USER }, { true, NOP, "vector", 0, PROGRAM_CHECK },
	      { true, RFID, "timer", 0, TIMER }, { true, NOP, "emulate_step" },
	      { false, MFLR, "f", 0, USER }, { true, RFID, "interrupt_return" },
	      { false, RFID, "timer", 0, TIMER }, { false, NOP, "f", 4, USER },
	      { false, RFID, "timer", 0, TIMER });
	TRACE({ false, BLR, "f", 40 }, { true, B(9), "arch_rethook_trampoline" },
	      { true, BLR, "handler" }, { true, BLR, "arch_rethook_trampoline", 4 },
	      { false, NOP, "caller", 40 });
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/probes/entries", test_entries);
	g_test_add_func("/probes/returns", test_returns);
	g_test_add_func("/probes/ftrace", test_ftrace);
	g_test_add_func("/probes/breakpoints", test_breakpoints);
	return g_test_run();
}
