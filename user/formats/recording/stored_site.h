/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site as a chunk stores it: by its differences from the one before. */
#ifndef FORMATS_RECORDING_STORED_SITE_H
#define FORMATS_RECORDING_STORED_SITE_H

#include "formats/recording/wire.h"

/* So many sites are a block, which can be read without the others. */
#define BLOCK_SITES 32

/* The order is in the files. */
enum site_string {
	STRING_SRCLINE,
	STRING_TARGET_SYM,
	STRING_INLINED,
	STRING_SYM,
	STRING_SRCFILE,
	STRING_DSO,
	STRING_LABEL,
	SITE_STRINGS
};

struct stored_site {
	/* Without logical addresses, and with facts only if it is no instruction */
	struct htmtap_site site;
	uint64_t symoff;
	uint64_t dso_ip_plus_one;
	uint32_t number;
	uint32_t strings[SITE_STRINGS]; /* indexes of the chunk's, plus 1 */
	bool named;			/* the recorder has looked for names */
};

/* @own follows @last, which is all zeros before a block. The low half of a word is not written. */
void stored_site_write(struct wire *wire, const struct stored_site *last, struct stored_site *own);
/* Reads the @count sites that follow @last in its array. @words has those halves. */
void stored_sites_read(struct wire *wire, struct stored_site *last, const uint8_t *words,
		       unsigned int count);

#endif
