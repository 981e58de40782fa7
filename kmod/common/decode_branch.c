// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Undoes the core's recoding of branches, and learns from the next instruction where they went.
 *
 * Bit 1 of a recoded word is LK, bits 2 and 3 say which segment holds the target, and bits 11 and
 * 12 are the form. A direct branch holds the low bits of its target in place of a displacement.
 */
#include "decoder.h"

enum recoded_form {
	FORM_B,
	FORM_BC,
	FORM_BCLR,
	FORM_BCCTR,
};

static enum recoded_form recoded_form(__u32 word)
{
	return htmtap_bits32(word, 11, 12);
}

static bool recoded_absolute(__u32 word)
{
	return htmtap_bits32(word, 2, 3) == 2;
}

/* BO and BI, in their places in the instruction. */
static __u32 recoded_condition(__u32 word)
{
	__u32 bo = htmtap_bits32(word, 5, 8) << 1;

	if (recoded_form(word) == FORM_BC || (bo & 2))
		bo |= htmtap_bits32(word, 13, 13);
	return bo << 21 | (htmtap_bits32(word, 10, 10) << 4 | htmtap_bits32(word, 15, 18)) << 16;
}

/* The displacement and AA of a branch at @ip whose target ends in the @width bits of @low. */
static __u32 recoded_reach(__u32 word, __u64 ip, __u32 low, unsigned int width)
{
	/* Which segment the target is in does not show in so few bits. */
	return recoded_absolute(word) ? low | 2 : (low - ip) & ((1U << width) - 4);
}

/* The instruction as the program has it. */
static __u32 branch_restore(__u32 word, __u64 ip)
{
	__u32 link = htmtap_bits32(word, 1, 1), opcode = htmtap_bits32(word, 0, 5), low, xo;

	switch (recoded_form(word)) {
	case FORM_B:
		low = htmtap_bits32(word, 4, 10) << 19 | htmtap_bits32(word, 15, 31) << 2;
		return 18U << 26 | recoded_reach(word, ip, low, 26) | link;
	case FORM_BC:
		low = htmtap_bits32(word, 4, 4) << 15 | htmtap_bits32(word, 19, 31) << 2;
		return 16U << 26 | recoded_condition(word) | recoded_reach(word, ip, low, 16) |
		       link;
	case FORM_BCLR:
		xo = 16;
		break;
	default:
		if (opcode == 17 || opcode == 19 || opcode == 31)
			return word & ~0x1e0000U;
		xo = htmtap_bits32(word, 20, 20) ? 560 : 528;
		break;
	}
	return 19U << 26 | recoded_condition(word) | htmtap_bits32(word, 21, 22) << 11 | xo << 1 |
	       link;
}

/* Gives @site, a possible branch, what its own word says. Returns what is left to settle. */
static enum htmtap_flow branch_begin(struct htmtap_site *site)
{
	enum htmtap_flow flow = htmtap_branch_flow(site->insn);
	bool direct = flow == HTMTAP_FLOW_DIRECT || flow == HTMTAP_FLOW_DIRECT_IF;

	if (direct && (site->ip.known || (site->insn & 2))) {
		site->target = htmtap_direct_target(site->insn, site->ip.ea);
		site->flags |= HTMTAP_HAS_TARGET;
	}
	if (!htmtap_flow_may_fall(flow))
		site->flags |= HTMTAP_HAS_TAKEN | HTMTAP_TAKEN;
	return flow;
}

enum htmtap_flow htmtap_branch_decode(struct htmtap_site *site, __u64 head)
{
	__u32 word = head >> 32;

	if (htmtap_head_prefixed(head))
		return HTMTAP_FLOW_NEXT;
	if (htmtap_head_recoded(head)) {
		if (htmtap_is_isel(word))
			return HTMTAP_FLOW_ISEL;
		site->insn = branch_restore(word, site->ip.ea);
		/* Without its own address, a relative branch has no known displacement. */
		if (!site->ip.known && !recoded_absolute(word) && recoded_form(word) <= FORM_BC)
			site->flags &= ~HTMTAP_HAS_INSN;
	}
	return htmtap_may_branch(site->insn) ? branch_begin(site) : HTMTAP_FLOW_NEXT;
}

enum vector {
	VECTOR_NONE,
	VECTOR_SYSCALL,
	VECTOR_INTERRUPT,
};

/* Whether @site is at an entry point that the architecture fixes, relocated or not. */
static enum vector vector_at(const struct htmtap_site *site)
{
	__u64 page = site->ip.ea & ~0xfffULL, offset = site->ip.ea & 0xfff;

	if (site->mode == HTMTAP_MODE_USER || offset % 0x20)
		return VECTOR_NONE;
	if (htmtap_is_syscall_vector(site->ip.ea))
		return VECTOR_SYSCALL;
	if ((page && page != 0xc000000000004000) || offset < 0x100 ||
	    (offset < 0xe00 && offset % 0x80))
		return VECTOR_NONE;
	return VECTOR_INTERRUPT;
}

static bool branch_went(struct htmtap_site *branch, __u64 target)
{
	branch->target = target;
	branch->flags |= HTMTAP_HAS_TARGET | HTMTAP_HAS_TAKEN | HTMTAP_TAKEN;
	return true;
}

static bool branch_fell(struct htmtap_site *branch, __u64 next_ip)
{
	if (next_ip != branch->ip.ea + 4)
		return false;
	branch->flags |= HTMTAP_HAS_TAKEN;
	return true;
}

static bool isel_settle(struct htmtap_site *isel, __u64 next_ip)
{
	__u32 call = branch_restore(isel->insn, isel->ip.ea);

	if (next_ip == isel->ip.ea + 4)
		return true;
	if (recoded_form(isel->insn) > FORM_BC ||
	    htmtap_direct_target(call, isel->ip.ea) != next_ip)
		return false;
	isel->insn = call;
	return branch_went(isel, next_ip);
}

bool htmtap_branch_settle(struct htmtap_site *branch, enum htmtap_flow flow,
			  const struct htmtap_site *next, bool same_state)
{
	__u64 ip = next->ip.ea;

	switch (flow) {
	case HTMTAP_FLOW_NEXT:
		return ip == branch->ip.ea + htmtap_site_length(branch);
	case HTMTAP_FLOW_DIRECT:
		return ip == branch->target;
	case HTMTAP_FLOW_DIRECT_IF:
		return ip == branch->target ? branch_went(branch, ip) : branch_fell(branch, ip);
	case HTMTAP_FLOW_INDIRECT_IF:
		if (branch_fell(branch, ip))
			return true;
		return same_state && !vector_at(next) && branch_went(branch, ip);
	case HTMTAP_FLOW_INDIRECT:
		return same_state && !vector_at(next) && branch_went(branch, ip);
	case HTMTAP_FLOW_SYSCALL:
		/* Straight on means that the handler was not traced. */
		if (ip == branch->ip.ea + 4)
			return true;
		return next->mode != HTMTAP_MODE_USER && vector_at(next) != VECTOR_INTERRUPT &&
		       branch_went(branch, ip);
	case HTMTAP_FLOW_SYSRET:
		return !vector_at(next) && branch_went(branch, ip);
	default:
		return isel_settle(branch, ip);
	}
}
