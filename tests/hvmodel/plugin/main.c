// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The QEMU plugin behind `hvmodel --live`. While nothing is traced it only looks for the doorbell
 * in code that QEMU translates. To trace, it has QEMU translate everything anew, with callbacks.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

/* Translating anew costs about as much as this many idle callbacks, so short gaps keep them. */
#define IDLE_LIMIT (1 << 23)

QEMU_EXPORT int qemu_plugin_version = 1;

/* The sites of one translated block */
struct sites {
	struct sites *next;
	struct site site[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t plugin_id;
static bool instrumented, wanted, switching;
static bool user_only;
static struct sites *all_sites;

static void plugin_attach(uint64_t id);

/* Returns whether the code is as wanted already. */
static bool plugin_instrument(bool on)
{
	wanted = on;
	if (!switching && instrumented != wanted) {
		switching = true;
		qemu_plugin_reset(plugin_id, plugin_attach);
	}
	return !switching;
}

static void plugin_rest(void)
{
	bool recording = false;

	pthread_mutex_lock(&lock);
	for (unsigned int cpu = 0; cpu < MAILBOX_CPUS; cpu++)
		recording |= core_is_recording(cpu);
	if (!recording)
		plugin_instrument(false);
	pthread_mutex_unlock(&lock);
}

static void insn_begins(unsigned int cpu, void *site)
{
	static struct {
		unsigned int count;
	} __attribute__((aligned(128))) idle[MAILBOX_CPUS];

	if (core_is_recording(cpu))
		core_begin(cpu, site);
	else if (++idle[cpu].count % IDLE_LIMIT == 0)
		plugin_rest();
}

static enum mailbox_answer mailbox_answer(const struct mailbox *mailbox)
{
	const __u64 *argument = mailbox->argument;
	unsigned int cpu = argument[0] % MAILBOX_CPUS;

	switch (mailbox->request) {
	case MAIL_START:
		if (!plugin_instrument(true))
			return MAIL_AGAIN;
		core_start(cpu, argument[1], argument[2], argument[3]);
		break;
	case MAIL_STOP:
		core_stop(cpu);
		break;
	case MAIL_DUMP:
		core_dump(cpu, argument[1], argument[2], argument[3]);
		break;
	case MAIL_DISCARD:
		core_discard(cpu);
		break;
	case MAIL_MAP_RANGE:
		memory_map_add(argument[0], argument[1], argument[2], argument[3]);
		break;
	case MAIL_MAP_COMMIT:
		memory_map_commit();
		break;
	default:
		return MAIL_UNHEARD;
	}
	return MAIL_DONE;
}

static void doorbell_rung(unsigned int cpu, uint32_t info, uint64_t address, void *data)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct qemu_hwaddr *place = qemu_plugin_get_hwaddr(info, address);
	struct mailbox *mailbox = place && !place->is_io ? place->host : NULL;

	if (!mailbox || address % sizeof(*mailbox) || mailbox->magic != MAILBOX_MAGIC)
		return;
	pthread_once(&once, memory_find_banks);
	pthread_mutex_lock(&lock);
	mailbox->answer = mailbox_answer(mailbox);
	pthread_mutex_unlock(&lock);
}

static struct site *sites_alloc(size_t count)
{
	struct sites *sites = malloc(sizeof(*sites) + count * sizeof(*sites->site));

	if (!sites)
		err(1, "hvmodel");
	pthread_mutex_lock(&lock);
	sites->next = all_sites;
	all_sites = sites;
	pthread_mutex_unlock(&lock);
	return sites->site;
}

/*
 * A plugin cannot see the byte order. The only big-endian code is QEMU's RTAS, and the kernel's
 * FIXUP_ENDIAN that it returns to. Both run in real mode, and no compiler makes these words
 * swapped.
 */
static uint32_t word_in_order(const struct site *site, uint32_t word)
{
	static const uint32_t big_endian[] = {
		0x7c641b78, 0x3c600000, 0x6063f000, 0x44000022, 0x4e800020, 0x48000008,
		0x7d6000a6, 0x696b0001, 0x39400000, 0x7d410164, 0x429f0005, 0x7d4802a6,
		0x394a0014, 0x7d5a03a6, 0x7d7b03a6, 0x4c000024,
	};

	for (size_t i = 0; site->ip == site->logical && i < sizeof(big_endian) / sizeof(word); i++)
		if (big_endian[i] == __builtin_bswap32(word))
			return big_endian[i];
	return word;
}

/* lbz r12,-24576(r11) and lbz r0,-24576(r11), which spell the module's context marks */
static bool site_spells_context(const struct site *site)
{
	return site->word == 0x898ba000 || site->word == 0x880ba000;
}

/*
 * False if the trace leaves it out. A load is written when the next traced instruction begins, so
 * the one @behind_mark_load is traced too. Otherwise a stop mark would lack its last load.
 */
static bool insn_instrument(struct qemu_insn *insn, struct site *site, bool behind_mark_load)
{
	const uint32_t *words = qemu_plugin_insn_data(insn);
	bool prefixed = qemu_plugin_insn_size(insn) == 8;

	*site = (struct site){ .ip = qemu_plugin_insn_vaddr(insn),
			       .logical = memory_logical(qemu_plugin_insn_haddr(insn)),
			       .word = words[prefixed],
			       .prefix = prefixed ? words[0] : 0 };
	site->word = word_in_order(site, site->word);
	if (user_only && site_state(site) != ENCODE_USER && !site_spells_context(site) &&
	    !behind_mark_load)
		return false;
	qemu_plugin_register_vcpu_insn_exec_cb(insn, insn_begins, QEMU_NO_REGISTERS, site);
	return true;
}

static void block_translated(uint64_t id, struct qemu_block *block)
{
	size_t count = qemu_plugin_tb_n_insns(block);
	struct site *sites = instrumented ? sites_alloc(count) : NULL;

	for (size_t i = 0; i < count; i++) {
		struct qemu_insn *insn = qemu_plugin_tb_get_insn(block, i);
		bool traced = sites && insn_instrument(insn, &sites[i],
						       i && site_spells_context(&sites[i - 1]));

		/*
		 * Untraced code gets a callback too, for no kind of access. Without one, QEMU 7.2
		 * would use those of some earlier instruction, which a reset may have freed.
		 */
		qemu_plugin_register_vcpu_mem_cb(insn, core_access, QEMU_NO_REGISTERS,
						 traced ? QEMU_LOADS_AND_STORES : 0, NULL);
		if (*(const uint32_t *)qemu_plugin_insn_data(insn) == DOORBELL_WORD)
			qemu_plugin_register_vcpu_mem_cb(insn, doorbell_rung, QEMU_NO_REGISTERS,
							 QEMU_LOADS_AND_STORES, NULL);
	}
}

/* QEMU calls this and plugin_attach() with every CPU stopped. */
static void blocks_flushed(uint64_t id)
{
	for (struct sites *next; all_sites; all_sites = next) {
		next = all_sites->next;
		free(all_sites);
	}
}

static void plugin_attach(uint64_t id)
{
	instrumented = wanted;
	switching = false;
	qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated);
	qemu_plugin_register_flush_cb(id, blocks_flushed);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	plugin_id = id;
	user_only = argc && !strcmp(argv[0], "kernel=off");
	plugin_attach(id);
	return 0;
}
