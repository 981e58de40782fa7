// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/listing.h"

#include <htmtap/facts.h>

#include "base/counts.h"
#include "symbols/code.h"
#include "symbols/demangle.h"
#include "stream/disasm.h"
#include "symbols/kernel_code.h"
#include "symbols/object.h"

#define PREFIX_OPCODE 1

struct listed_file {
	const char *build_id; /* NULL if several builds ran */
	bool searched;
	char *path; /* where that build is at hand, or NULL */
	int64_t written_ns;
	struct object *object; /* these are read when first needed */
	GArray *code;
};

/* An entry of listing.sources */
struct listed_source {
	const char *dso;
	const char *path;
	const char *srcsum;

	const char *md5; /* a recording's */
	uint64_t basis;
	uint64_t recorded; /* an event has its checksum, or a recorder has asked for that */
	struct source_text *text;
};

#define SOURCE_KEY_WORDS 3
#define SOURCE_WORDS (sizeof(struct listed_source) / sizeof(uint64_t))

struct listing {
	const char *symfs;
	struct origin origin;
	bool restricted;
	GHashTable *files; /* by path */
	struct counts sources;
	struct disasm *disasm;
};

static void file_free(void *data)
{
	struct listed_file *file = data;

	g_clear_pointer(&file->code, g_array_unref);
	object_free(file->object);
	g_free(file->path);
	g_free(file);
}

struct listing *listing_new(const char *symfs)
{
	struct listing *listing = g_new(struct listing, 1);

	*listing = (struct listing){
		.symfs = symfs,
		.files = g_hash_table_new_full(NULL, NULL, NULL, file_free),
		.disasm = disasm_new(),
	};
	counts_init(&listing->sources, SOURCE_KEY_WORDS, SOURCE_WORDS - SOURCE_KEY_WORDS);
	return listing;
}

void listing_free(struct listing *listing)
{
	g_hash_table_unref(listing->files);
	for (size_t i = 0; i < listing->sources.count; i++)
		source_text_free(((struct listed_source *)counts_key(&listing->sources, i))->text);
	counts_release(&listing->sources);
	disasm_free(listing->disasm);
	g_free(listing);
}

void listing_restrict(struct listing *listing)
{
	listing->restricted = true;
}

/* It lasts until the next call. */
static struct listed_source *listing_find_source(struct listing *listing, const char *dso,
						 const char *path, const char *srcsum)
{
	uint64_t key[SOURCE_KEY_WORDS] = { (uintptr_t)dso, (uintptr_t)path, (uintptr_t)srcsum };

	return (struct listed_source *)counts_key(
		&listing->sources, counts_find(&listing->sources, key, SOURCE_KEY_WORDS));
}

/* With two checksums for one file, it is unknown which build a line belongs to. */
static void listing_learn(struct listing *listing, const struct source_checksum *checksum)
{
	struct listed_source *source =
		listing_find_source(listing, checksum->dso, checksum->path, NULL);

	source->md5 = !source->recorded || source->md5 == checksum->md5 ? checksum->md5 : NULL;
	source->basis = checksum->basis;
	source->recorded = true;
}

void listing_event(struct listing *listing, const struct event *event)
{
	const struct page *page = &event->page;
	struct listed_file *file;

	if (event->kind == EVENT_ORIGIN)
		listing->origin = event->origin;
	if (event->kind == EVENT_CHECKSUM)
		listing_learn(listing, &event->checksum);
	if (event->kind != EVENT_PAGE || !page->path)
		return;
	file = g_hash_table_lookup(listing->files, page->path);
	if (!file)
		g_hash_table_insert(
			listing->files, (void *)page->path,
			g_memdup2(&(struct listed_file){ page->build_id }, sizeof(*file)));
	else if (file->build_id != page->build_id)
		file->build_id = NULL;
}

static bool file_open(const struct listed_file *file, const char *path, struct elf_file *elf)
{
	if (!elf_file_open(elf, path))
		return false;
	if (elf->build_id == file->build_id)
		return true;
	elf_file_close(elf);
	return false;
}

static void file_search(struct listed_file *file, const char *path)
{
	struct elf_file elf;

	if (file->path || !file_open(file, path, &elf))
		return;
	file->path = g_strdup(path);
	file->written_ns = time_to_ns(elf.stat.st_mtim);
	elf_file_close(&elf);
}

/* NULL unless it is at hand */
static struct listed_file *listing_search(struct listing *listing, const char *dso)
{
	struct listed_file *file = g_hash_table_lookup(listing->files, dso);
	g_autofree char *copy = NULL;

	if (file && file->build_id && !file->searched) {
		file->searched = true;
		copy = g_build_filename(listing->symfs ?: "/", dso, NULL);
		file_search(file, copy);
		file_search(file, dso);
	}
	return file && file->build_id && file->path ? file : NULL;
}

/* Likewise, with its code and names */
static const struct listed_file *listing_file(struct listing *listing, const char *dso)
{
	struct listed_file *file = listing_search(listing, dso);
	struct elf_file elf;

	if (file && !file->object && file_open(file, file->path, &elf)) {
		file->code = code_read(&elf);
		file->object = object_new(&elf, dso, listing->symfs, NEED_SYM | NEED_SRCLINE);
	}
	return file && file->object ? file : NULL;
}

void listing_vouch(struct listing *listing, const char *dso, const char *path)
{
	struct elf_file elf;

	if (!elf_file_open(&elf, path))
		return;
	g_hash_table_insert(listing->files, (void *)dso,
			    g_memdup2(&(struct listed_file){ elf.build_id, true, g_strdup(path) },
				      sizeof(struct listed_file)));
	elf_file_close(&elf);
}

struct object *listing_object(struct listing *listing, const char *dso)
{
	const struct listed_file *file = listing_file(listing, dso);

	return file ? file->object : NULL;
}

struct listed listed_of_site(const struct htmtap_site *site, const struct code_names *names,
			     const char *spelling)
{
	return (struct listed){ *names,
				site->ip.ea,
				intern(spelling),
				site->insn >> 32 ? 8 : 4,
				site->facts.op == HTMTAP_OP_BRANCH,
				site->insn };
}

/* 0 for what is no instruction, such as the start of a traceback table */
static uint64_t code_insn(const GArray *code, uint64_t address)
{
	const uint32_t *words = code_words(code, (struct extent){ address, address + 4 });

	if (!words || words[0] >> 26 != PREFIX_OPCODE)
		return words ? words[0] : 0;
	words = code_words(code, (struct extent){ address, address + 8 });
	return words ? (uint64_t)words[0] << 32 | words[1] : 0;
}

bool listing_read(struct listing *listing, const char *dso, uint64_t dso_ip, struct listed *listed)
{
	const struct listed_file *file = listing_file(listing, dso);
	struct htmtap_site site = { HTMTAP_INSN, HTMTAP_MODE_USER, HTMTAP_HAS_INSN,
				    .ip = { dso_ip, .known = HTMTAP_HAS_EA } };
	struct htmtap_record rec;
	struct place place;

	site.insn = file ? code_insn(file->code, dso_ip) : 0;
	if (!site.insn)
		return false;
	htmtap_facts_find(&site.facts, site.insn);
	rec = htmtap_site_record(&site);
	place = object_place(file->object, dso_ip, &rec);
	*listed = listed_of_site(
		&site,
		&(struct code_names){ place.sym, dso, place.srcline,
				      .sym_start = place.sym ? dso_ip - place.symoff : 0,
				      .srcfile = place.srcfile, .srcsum = place.srcsum,
				      .inlined = place.inlined, .has_dso_ip = true,
				      .name = demangle(place.sym) },
		disasm_spell(listing->disasm, &site));
	return true;
}

void listing_read_kernel(struct listing *listing, const struct listed *ran, uint64_t ran_ip,
			 uint64_t ip, struct listed *listed)
{
	struct htmtap_site site = { HTMTAP_INSN, HTMTAP_MODE_KERNEL, HTMTAP_HAS_INSN,
				    .ip = { ip, .known = HTMTAP_HAS_EA } };

	site.insn = kernel_code_read(&listing->origin, listing->symfs,
				     (struct witness){ ran_ip, ran->insn, &ran->names }, ip);
	if (!site.insn)
		return;
	htmtap_facts_find(&site.facts, site.insn);
	*listed = listed_of_site(&site, &listed->names, disasm_spell(listing->disasm, &site));
}

const char *listing_own_line(struct listing *listing, const char *dso, uint64_t dso_ip)
{
	const struct listed_file *file = listing_file(listing, dso);

	return file ? object_own_line(file->object, dso_ip) : NULL;
}

static struct source_search listing_source_search(struct listing *listing, const char *dso)
{
	const struct listed_file *file = listing_search(listing, dso);

	return (struct source_search){ listing->symfs, file ? file->written_ns : 0 };
}

static bool listing_may_read(const struct listing *listing, const char *path)
{
	return !listing->restricted || source_is_code(path);
}

/* The compiler's checksum comes first. A recording's names lack it, but the program has it. */
static struct source_checksum listing_checksum(struct listing *listing, const struct listed *own)
{
	const struct code_names *names = &own->names;
	const struct listed_source *source =
		listing_find_source(listing, names->dso, names->srcfile, NULL);
	const char *srcsum = names->srcsum;
	struct listed listed;

	if (!srcsum && names->has_dso_ip &&
	    listing_read(listing, names->dso, listed_dso_ip_plus_one(own) - 1, &listed) &&
	    listed.names.srcfile == names->srcfile)
		srcsum = listed.names.srcsum;
	return (struct source_checksum){ names->dso, names->srcfile, srcsum ?: source->md5,
					 srcsum ? CHECKSUM_OF_COMPILER : source->basis };
}

/* NULL if it may not be read */
static const struct source_text *listing_text(struct listing *listing, const struct listed *listed)
{
	const struct code_names *names = &listed->names;
	struct source_text *text =
		listing_find_source(listing, names->dso, names->srcfile, names->srcsum)->text;
	struct source_checksum wanted;

	if (text || !listing_may_read(listing, names->srcfile))
		return text;
	wanted = listing_checksum(listing, listed);
	text = source_text_read(&wanted, listing_source_search(listing, names->dso));
	listing_find_source(listing, names->dso, names->srcfile, names->srcsum)->text = text;
	return text;
}

struct source_line listing_source(struct listing *listing, const struct listed *listed)
{
	const struct code_names *names = &listed->names;
	const char *colon = names->srcline ? strrchr(names->srcline, ':') : NULL;
	uint64_t index = colon ? g_ascii_strtoull(colon + 1, NULL, 10) - 1 : 0;
	const struct source_text *text =
		colon && names->srcfile ? listing_text(listing, listed) : NULL;

	if (!text)
		return (struct source_line){};
	return (struct source_line){ index < text->lines->len ? text->lines->pdata[index] : NULL,
				     text->state };
}

bool listing_take_checksum(struct listing *listing, const struct code_names *names,
			   struct source_checksum *checksum)
{
	struct listed_source *source =
		listing_find_source(listing, names->dso, names->srcfile, names->srcsum);

	if (source->recorded)
		return false;
	source->recorded = true;
	*checksum = (struct source_checksum){ names->dso, names->srcfile, names->srcsum,
					      CHECKSUM_OF_COMPILER };
	return names->srcsum ||
	       (listing_may_read(listing, names->srcfile) &&
		source_checksum_take(checksum, listing_source_search(listing, names->dso)));
}
