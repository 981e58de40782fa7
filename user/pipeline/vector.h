/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names an interrupt by the address at which the Power ISA has its handler begin. */
#ifndef PIPELINE_VECTOR_H
#define PIPELINE_VECTOR_H

#include "base/base.h"

/* NULL if @ip is no interrupt's vector, or that of system calls. */
const char *vector_name(uint64_t ip);
/* Whether the interrupt of this @name comes from an instruction, which then does not complete */
bool vector_is_fault(const char *name);
/* The same as a name, but quick for most addresses */
static inline bool vector_is_at(uint64_t ip)
{
	return !(ip & 0x0fffffffffffb01f) && vector_name(ip);
}

/* Whether a probe's breakpoint, or its single step, enters the kernel at @ip */
bool vector_is_probe(uint64_t ip);

#endif
