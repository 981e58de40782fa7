// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps two captures off one target. The hypervisor cannot do that, as a target is deconfigured
 * between windows.
 */
#include <linux/mutex.h>
#include <linux/string.h>

#include "reservation.h"

static DEFINE_MUTEX(reservations_lock);
static LIST_HEAD(reservations);

bool htmtap_target_valid(const struct htmtap_target *target)
{
	return target->type == HTMTAP_NEST || target->type == HTMTAP_CORE;
}

static bool target_among(const struct htmtap_target *target, const struct htmtap_target *targets,
			 unsigned int count)
{
	while (count--)
		if (!memcmp(target, &targets[count], sizeof(*target)))
			return true;
	return false;
}

static const struct htmtap_target *first_reserved(const struct htmtap_target *targets,
						  unsigned int count)
{
	struct htmtap_reservation *reservation;

	list_for_each_entry(reservation, &reservations, node)
		for (unsigned int i = 0; i < count; i++)
			if (target_among(&targets[i], reservation->targets, reservation->count))
				return &targets[i];
	return NULL;
}

int htmtap_reservation_take(struct htmtap_reservation *reservation,
			    const struct htmtap_target *targets, unsigned int count,
			    struct htmtap_hcall_context *hv)
{
	const struct htmtap_target *taken;

	for (unsigned int i = 0; i < count; i++)
		if (!htmtap_target_valid(&targets[i]) || target_among(&targets[i], targets, i))
			return -EINVAL;

	mutex_lock(&reservations_lock);
	taken = first_reserved(targets, count);
	if (!taken) {
		reservation->targets = targets;
		reservation->count = count;
		list_add(&reservation->node, &reservations);
	}
	mutex_unlock(&reservations_lock);
	return taken ? htmtap_hcall_fail(hv, HTMTAP_CAUSE_CLAIMED, 0, taken, 0) : 0;
}

void htmtap_reservation_drop(struct htmtap_reservation *reservation)
{
	if (!reservation->count)
		return;
	mutex_lock(&reservations_lock);
	list_del(&reservation->node);
	mutex_unlock(&reservations_lock);
	reservation->count = 0;
}
