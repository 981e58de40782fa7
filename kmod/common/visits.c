// SPDX-License-Identifier: GPL-2.0-or-later
/* From records to visits, and back. */
#include <htmtap/run_table.h>

void htmtap_folder_close(struct htmtap_folder *folder)
{
	struct htmtap_visits *visits = &folder->visits;

	if (folder->length)
		visits->all[visits->count++].run =
			htmtap_run_find(folder->table, folder->sites, folder->length);
	folder->length = 0;
}

static bool site_is_code(const struct htmtap_site *site)
{
	return site->type == HTMTAP_INSN && site->ip.known & HTMTAP_HAS_EA;
}

static bool folder_goes_on(const struct htmtap_folder *folder, const struct htmtap_site *site,
			   __u64 seq, __u64 cycles)
{
	const struct htmtap_visits *visits = &folder->visits;

	return site_is_code(site) && !(site->flags & HTMTAP_DIVERTED) &&
	       seq == visits->first_seq + visits->all[visits->count].seq + folder->length &&
	       (!visits->cycles || cycles == visits->cycles[visits->count]);
}

__u32 htmtap_folder_add(struct htmtap_folder *folder, __u32 site, __u64 seq, __u64 cycles)
{
	const struct htmtap_site *added = &folder->table->sites[site];
	struct htmtap_visits *visits = &folder->visits;
	__u32 data = visits->end_address;

	if (folder->length && !folder_goes_on(folder, added, seq, cycles))
		htmtap_folder_close(folder);
	if (!folder->length) {
		visits->all[visits->count].seq = seq - visits->first_seq;
		visits->all[visits->count].data = data;
		if (visits->cycles)
			visits->cycles[visits->count] = cycles;
	}
	folder->sites[folder->length++] = site;
	visits->end_address += added->parts;
	visits->records++;
	if (folder->length == HTMTAP_RUN_SITES || added->flags & HTMTAP_TAKEN ||
	    !site_is_code(added))
		htmtap_folder_close(folder);
	return data;
}

struct htmtap_record htmtap_visit_record(const struct htmtap_table *table,
					 const struct htmtap_visits *visits, __u32 number,
					 __u32 index)
{
	const struct htmtap_visit *visit = &visits->all[number];
	const __u32 *sites = htmtap_run_sites(table, visit->run);
	const struct htmtap_site *site = &table->sites[sites[index]];
	const struct htmtap_address *data = &visits->addresses[visit->data];
	struct htmtap_record rec = htmtap_site_record(site);

	for (__u32 i = 0; i < index; i++)
		data += table->sites[sites[i]].parts;
	rec.seq = visits->first_seq + visit->seq + index;
	if (visits->cycles) {
		rec.flags |= HTMTAP_HAS_CYCLES;
		rec.cycles = visits->first_cycle + visits->cycles[number];
	}
	if (rec.type == HTMTAP_MARK)
		rec.payload = data->ea;
	else if (site->parts)
		rec.addr = data[0];
	if (site->parts == 2)
		rec.addr2 = data[1];
	return rec;
}
