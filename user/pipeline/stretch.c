// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stretch.h"

#include <string.h>

/* A site's class is these flags, its mode, and its region's number. It is 0 until it is known. */
#define CLASS_KNOWN (1U << 0)
#define CLASS_BEGINS (1U << 1) /* a stretch */
#define CLASS_ENDS (1U << 2)
#define CLASS_MODE_SHIFT 3
#define CLASS_REGION_SHIFT 5

#define LOCAL_ENTRY_MAX 16 /* callers that share the TOC skip a function's first instructions */
#define KERNEL_ENTRY_MAX 8 /* in the kernel only two, and ftrace's call comes right behind them */
#define STACK_POINTER 1

void stretches_init(struct stretches *stretches, struct functions *functions)
{
	*stretches = (struct stretches){ functions, g_new0(uint32_t, MAX_SITES),
					 g_new(const struct function *, MAX_SITES) };
}

void stretches_release(struct stretches *stretches)
{
	g_free(stretches->classes);
	g_free(stretches->regions);
	g_free(stretches->all);
}

void stretches_forget(struct stretches *stretches, uint32_t site_count)
{
	if (stretches->classes)
		memset(stretches->classes, 0, site_count * sizeof(*stretches->classes));
}

static enum stretch_kind site_kind(const struct htmtap_site *site)
{
	if (site->type == HTMTAP_INSN && site->ip.known & HTMTAP_HAS_EA)
		return STRETCH_CODE;
	return site->type == HTMTAP_MARK ? STRETCH_MARK : STRETCH_LONE;
}

static enum htmtap_branch site_branch(const struct htmtap_site *site)
{
	bool fell = (site->flags & (HTMTAP_HAS_TAKEN | HTMTAP_TAKEN)) == HTMTAP_HAS_TAKEN;

	return fell ? HTMTAP_BRANCH_NONE : site->facts.branch;
}

static G_GNUC_NO_INLINE uint32_t site_classify(struct stretches *stretches,
					       const struct batch *batch, unsigned int index)
{
	const struct htmtap_site *site = batch_site(batch, index);
	const struct function *region =
		functions_region(stretches->functions, site, batch_code_names(batch, index));
	uint32_t number = batch_step(batch, index)->site;
	uint32_t class = region->number << CLASS_REGION_SHIFT |
			 site->mode % HTMTAP_MODES << CLASS_MODE_SHIFT | CLASS_KNOWN;

	if (site_kind(site) != STRETCH_CODE)
		class |= CLASS_BEGINS | CLASS_ENDS;
	if (site->flags & HTMTAP_DIVERTED)
		class |= CLASS_BEGINS;
	if (site_branch(site) > HTMTAP_BRANCH_JUMP)
		class |= CLASS_ENDS;
	stretches->regions[number] = region;
	return stretches->classes[number] = class;
}

/* The index behind the stretch that begins at @first */
static unsigned int stretch_end(struct stretches *stretches, const struct batch *batch,
				unsigned int first)
{
	const struct htmtap_step *steps = batch->records.steps;
	const uint32_t *classes = stretches->classes;
	uint32_t class = classes[steps[first].site] ?: site_classify(stretches, batch, first);
	uint32_t plain = class & ~(CLASS_BEGINS | CLASS_ENDS), shift = steps[first].seq - first;
	unsigned int i = first + 1, count = batch->records.count;

	if (class & CLASS_ENDS)
		return i;
	for (; i < count && steps[i].seq == i + shift; i++) {
		class = classes[steps[i].site];
		if (htmtap_likely(class == plain))
			continue;
		class = class ?: site_classify(stretches, batch, i);
		if (class != plain)
			return i + (class == (plain | CLASS_ENDS));
	}
	return i;
}

static void flow_read(struct flow *flow, const struct batch *batch, unsigned int index)
{
	const struct code_names *names = batch_code_names(batch, index);
	const struct htmtap_site *site = batch_site(batch, index);
	enum htmtap_branch branch = site_branch(site);
	bool returns_here = branch == HTMTAP_BRANCH_NONE || branch == HTMTAP_BRANCH_SYSCALL;

	flow->ip = site->ip.ea;
	flow->next = returns_here ? site->ip.ea + (site->insn >> 32 ? 8 : 4) : site->target;
	flow->srcline = names->srcline;
	flow->srcfile = names->srcfile;
	flow->branch = branch;
	flow->mode = site->mode;
	flow->has_next = returns_here || site->flags & HTMTAP_HAS_TARGET;
	flow->may_fall = !returns_here && !(site->flags & HTMTAP_HAS_TAKEN);
}

static void stretch_read_sp(struct stretch *stretch, const struct batch *batch, unsigned int first)
{
	for (unsigned int i = first; i < first + stretch->count; i++) {
		const struct htmtap_facts *facts = &batch_site(batch, i)->facts;
		const struct htmtap_address *at = batch_addr(batch, i);

		if (!(at->known & HTMTAP_HAS_EA) || !(facts->flags & HTMTAP_HAS_OFFSET) ||
		    facts->base != STACK_POINTER)
			continue;
		if (facts->op == HTMTAP_OP_STORE)
			stretch->stored_sp = at->ea - facts->offset;
		else
			stretch->loaded_sp = at->ea - facts->offset;
	}
}

static void stretch_read(struct stretch *stretch, const struct function *region,
			 const struct batch *batch, unsigned int first, unsigned int end)
{
	const struct code_names *names = batch_code_names(batch, first);
	const struct htmtap_site *site = batch_site(batch, first);
	unsigned int entry_max =
		site->mode == HTMTAP_MODE_KERNEL ? KERNEL_ENTRY_MAX : LOCAL_ENTRY_MAX;

	stretch->region = region;
	stretch->ip = site->ip.ea;
	stretch->address = region->dso ? names->dso_ip_plus_one - 1 : site->ip.ea;
	stretch->seq = batch_seq(batch, first);
	flow_read(&stretch->exit, batch, end - 1);
	stretch->stored_sp = stretch->loaded_sp = 0;
	stretch->lp = site->ip.known & HTMTAP_HAS_LOGICAL ? site->ip.lp : HTMTAP_NO_LP;
	stretch->count = stretch->kept = end - first;
	stretch->kind = site_kind(site);
	stretch->diverted = site->flags & HTMTAP_DIVERTED;
	stretch->at_start = region->sym && names->symoff <= entry_max;
	if (region->role == ROLE_SWITCH)
		stretch_read_sp(stretch, batch, first);
}

/* How many of @kept's steps from @at on are among the @count @steps */
static unsigned int steps_count_kept(const struct htmtap_step *steps, unsigned int count,
				     const struct htmtap_batch *kept, unsigned int at)
{
	unsigned int end = at;

	for (unsigned int i = 0; i < count && end < kept->count; i++)
		end += !memcmp(&steps[i], &kept->steps[end], sizeof(*steps));
	return end - at;
}

void stretches_add(struct stretches *stretches, const struct batch *whole,
		   const struct htmtap_batch *kept)
{
	const struct htmtap_step *steps = whole->records.steps;
	unsigned int count = whole->records.count, kept_before = 0;

	if (stretches->count + count > stretches->capacity) {
		stretches->capacity = 2 * (stretches->count + count);
		stretches->all = g_renew(struct stretch, stretches->all, stretches->capacity);
	}
	for (unsigned int first = 0, end; first < count; first = end) {
		struct stretch *stretch = &stretches->all[stretches->count++];

		end = stretch_end(stretches, whole, first);
		stretch_read(stretch, stretches->regions[steps[first].site], whole, first, end);
		if (kept->count != count)
			stretch->kept =
				steps_count_kept(steps + first, end - first, kept, kept_before);
		kept_before += stretch->kept;
	}
}
