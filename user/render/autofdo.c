// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text profile of AutoFDO's create_gcov: three lists, each after its length.
 *
 *	first-last:count	ranges; here the bytes of one instruction, as an empty one has no
 *weight address:count		instructions from->to:count		taken branches
 *
 * Addresses are in hex, and count from the file's first loaded segment.
 */
#include "analysis/counter.h"
#include "analysis/profile.h"
#include "base/message.h"
#include "render/export.h"
#include "symbols/elf_file.h"

struct autofdo {
	struct exporter exporter;
	struct counter counter;
	struct out *out;
	const char *symfs;
};

static struct autofdo *autofdo_of(struct sink *sink)
{
	return container_of(sink, struct autofdo, exporter.sink);
}

/* Position-independent files are linked at 0. */
static int autofdo_base(const struct profile *profile, const char *symfs, uint64_t *base)
{
	g_autofree char *path = g_build_filename(symfs ?: "/", profile->dso, NULL);
	struct elf_file file;
	GElf_Phdr segment;

	*base = 0;
	if (!profile->at_link_address)
		return 0;
	if (!elf_file_open(&file, path))
		return fail(
			"%s: %m; the profile needs the address that it is linked at, so give its folder with --symfs",
			path);
	for (int i = 0; gelf_getphdr(file.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD) {
			*base = segment.p_vaddr;
			break;
		}
	}
	elf_file_close(&file);
	return 0;
}

/* With a @separator, an entry's last address plus @extra follows its first. */
static void autofdo_list(struct out *out, const struct counts *list, uint64_t base,
			 const char *separator, uint64_t extra)
{
	out_printf(out, "%zu\n", list->count);
	for (size_t i = 0; i < list->count; i++) {
		const uint64_t *key = counts_key(list, i);

		out_printf(out, "%" PRIx64, key[0] - base);
		if (separator)
			out_printf(out, "%s%" PRIx64, separator,
				   key[list->key_words - 1] + extra - base);
		out_printf(out, ":%" PRIu64 "\n", *counts_values(list, i));
	}
}

static int autofdo_write(struct autofdo *autofdo, const struct profile *profile)
{
	uint64_t base;

	if (!profile->dso)
		return fail(
			"no instruction lies in a known program, so there is no profile; 'htmtap report --sort dso' shows what is known");
	if (autofdo_base(profile, autofdo->symfs, &base))
		return -1;
	message(profile->others ? MESSAGE_WARNING : MESSAGE_INFO,
		"the profile is of %s, with %" PRIu64 " instructions; %" PRIu64
		" ran elsewhere, and --dso chooses another file",
		profile->dso, profile->count, profile->others);
	autofdo_list(autofdo->out, &profile->runs, base, "-", 3);
	autofdo_list(autofdo->out, &profile->runs, base, NULL, 0);
	autofdo_list(autofdo->out, &profile->branches, base, "->", 0);
	return out_flush(autofdo->out);
}

static int autofdo_finish(struct sink *sink, const struct summary *summary)
{
	struct autofdo *autofdo = autofdo_of(sink);
	struct profile profile;
	int status;

	profile_init(&profile, autofdo->counter.tables[0]);
	status = autofdo_write(autofdo, &profile);
	profile_release(&profile);
	return status;
}

static void autofdo_free(struct exporter *exporter)
{
	struct autofdo *autofdo = autofdo_of(&exporter->sink);

	counter_release(&autofdo->counter);
	g_free(autofdo);
}

struct exporter *autofdo_new(struct out *out, const char *symfs)
{
	struct autofdo *autofdo = g_new(struct autofdo, 1);

	*autofdo = (struct autofdo){ { { .finish = autofdo_finish }, autofdo_free },
				     .out = out,
				     .symfs = symfs };
	counter_init(&autofdo->counter);
	counter_add(&autofdo->counter, profile_table_new());
	sink_add(&autofdo->exporter.sink, &autofdo->counter.consumer);
	return &autofdo->exporter;
}
