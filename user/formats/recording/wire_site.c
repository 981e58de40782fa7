// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/wire_site.h"

/* The order of these tables is in the files: only ever append. */
static const unsigned int types[] = { HTMTAP_INSN, HTMTAP_MARK, HTMTAP_BUS, HTMTAP_SAMPLE };
static const unsigned int modes[] = { HTMTAP_MODE_UNKNOWN, HTMTAP_MODE_USER, HTMTAP_MODE_KERNEL,
				      HTMTAP_MODE_HYPERVISOR };
static const unsigned int address_flags[] = { HTMTAP_HAS_EA, HTMTAP_HAS_PHYS };
static const unsigned int ops[] = { HTMTAP_OP_UNKNOWN, HTMTAP_OP_OTHER,	 HTMTAP_OP_LOAD,
				    HTMTAP_OP_STORE,   HTMTAP_OP_BRANCH, HTMTAP_OP_CACHE };
static const unsigned int branches[] = { HTMTAP_BRANCH_NONE,	HTMTAP_BRANCH_JUMP,
					 HTMTAP_BRANCH_CALL,	HTMTAP_BRANCH_RETURN,
					 HTMTAP_BRANCH_SYSCALL, HTMTAP_BRANCH_SYSRET };
static const unsigned int fact_flags[] = { HTMTAP_HAS_REG,    HTMTAP_HAS_BASE, HTMTAP_HAS_INDEX,
					   HTMTAP_HAS_OFFSET, HTMTAP_UPDATE,   HTMTAP_ATOMIC,
					   HTMTAP_WRITES };
static const unsigned int walk_flags[] = { HTMTAP_WALK_IP, HTMTAP_WALK_ADDR, HTMTAP_WALK_ADDR2 };
static const unsigned int walk_pages[] = { HTMTAP_PAGE_UNKNOWN, HTMTAP_PAGE_4K, HTMTAP_PAGE_64K,
					   HTMTAP_PAGE_2M, HTMTAP_PAGE_1G };

void wire_type(struct wire *wire, __u8 *type)
{
	wire_enum(wire, *type, types);
}

void wire_mode(struct wire *wire, __u8 *mode)
{
	wire_enum(wire, *mode, modes);
}

void wire_op(struct wire *wire, __u8 *op)
{
	wire_enum(wire, *op, ops);
}

uint32_t wire_known(struct wire *wire, uint32_t known)
{
	return wire_flags(wire, known, address_flags);
}

void wire_walk(struct wire *wire, struct htmtap_site *site)
{
	unsigned int walked = site->flags & HTMTAP_WALKED;
	unsigned int page = (site->flags & HTMTAP_WALK_PAGE) >> HTMTAP_WALK_PAGE_SHIFT;

	wire_flags(wire, walked, walk_flags);
	wire_enum(wire, page, walk_pages);
	wire_number(wire, site->walk_reads);
	site->flags = (site->flags & ~HTMTAP_WALK_FLAGS) | walked | page << HTMTAP_WALK_PAGE_SHIFT;
}

void wire_facts(struct wire *wire, struct htmtap_facts *facts)
{
	wire_op(wire, &facts->op);
	wire_enum(wire, facts->branch, branches);
	wire_flags(wire, facts->flags, fact_flags);
	wire_number(wire, facts->size);
	wire_number(wire, facts->reg);
	wire_number(wire, facts->base);
	wire_number(wire, facts->index);
	wire_signed(wire, facts->offset);
}
