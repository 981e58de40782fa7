// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/shared_code.h"

static void shared_code_release(void *data)
{
	struct shared_code *code = data;

	for (size_t i = 0; i < G_N_ELEMENTS(code->runs.blocks); i++) {
		g_free(code->runs.blocks[i]);
		g_free(code->sites.blocks[i]);
	}
	run_table_unref(code->table);
}

struct shared_code *shared_code_join(struct code_exchange *exchange, struct code_terms terms)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&exchange->lock);

	if (exchange->open && !memcmp(&exchange->open->terms, &terms, sizeof(terms)))
		return g_atomic_rc_box_acquire(exchange->open);
	exchange->open = g_atomic_rc_box_new0(struct shared_code);
	exchange->open->terms = terms;
	exchange->open->table = run_table_new(NULL);
	return exchange->open;
}

void shared_code_leave(struct code_exchange *exchange, struct shared_code *code)
{
	if (!code)
		return;
	g_mutex_lock(&exchange->lock);
	if (exchange->open == code)
		exchange->open = NULL;
	g_mutex_unlock(&exchange->lock);
	g_atomic_rc_box_release_full(code, shared_code_release);
}

void offers_add(struct offers *offers, uint32_t number, const void *item)
{
	const void ***place = &offers->blocks[number / OFFERS_IN_BLOCK];
	const void **block = __atomic_load_n(place, __ATOMIC_ACQUIRE);

	if (htmtap_unlikely(!block)) {
		const void **fresh = g_new0(const void *, OFFERS_IN_BLOCK);

		if (__atomic_compare_exchange_n(place, &block, fresh, false, __ATOMIC_ACQ_REL,
						__ATOMIC_ACQUIRE))
			block = fresh;
		else
			g_free(fresh);
	}
	__atomic_store_n(&block[number % OFFERS_IN_BLOCK], item, __ATOMIC_RELEASE);
}
