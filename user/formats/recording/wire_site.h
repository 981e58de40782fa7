/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The members of a site on the wire, as all versions have them. */
#ifndef FORMATS_RECORDING_WIRE_SITE_H
#define FORMATS_RECORDING_WIRE_SITE_H

#include "formats/recording/wire.h"

void wire_type(struct wire *wire, __u8 *type);
void wire_mode(struct wire *wire, __u8 *mode);
void wire_op(struct wire *wire, __u8 *op);
/* Of an address: writes @known and returns it, or returns what it reads. */
uint32_t wire_known(struct wire *wire, uint32_t known);
void wire_walk(struct wire *wire, struct htmtap_site *site);
void wire_facts(struct wire *wire, struct htmtap_facts *facts);

#endif
