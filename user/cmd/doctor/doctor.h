/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the doctor's checks share. Each adds its findings, and keeps what the bundle needs. */
#ifndef CMD_DOCTOR_DOCTOR_H
#define CMD_DOCTOR_DOCTOR_H

#include "cmd/doctor/findings.h"
#include "device/survey.h"

#define REPORT_IT "report it with 'htmtap doctor --bundle FILE'"

/* The trial that -t asks for */
struct dump {
	struct htmtap_target target; /* of type 0 without -t */
	int cpu;
	GByteArray *bytes; /* NULL unless it was taken */
	GByteArray *map;
};

struct doctor {
	struct findings findings;
	struct device device; /* its fd is -1 unless the module can be used */
	bool has_bpf;
	bool has_htm;
	struct survey cores;
	struct survey nests;
	GByteArray *map; /* the hypervisor's blocks, or NULL */
	struct dump dump;
};

/* check_system.c. Unless the first finds a POWER partition, no other check may run. */
bool check_machine(struct doctor *doctor);
void check_hypervisor(struct doctor *doctor);
void check_smt(struct doctor *doctor);
void check_processors(struct doctor *doctor);

/* check_kernel.c: privileges, lockdown, signing, the module, the JIT and BPF */
void check_kernel(struct doctor *doctor);

/* check_htm.c */
void check_htm(struct doctor *doctor);
void check_trace(struct doctor *doctor);

/* check_walks.c, for the dump that check_trace() took */
void check_walks(struct doctor *doctor);

/* check_decoding.c, for the same dump */
void check_decoding(struct doctor *doctor);

/* check_idle.c, once check_trace() has shown that the target can be traced */
void check_idle(struct doctor *doctor);

/* check_memory.c: the partition's number, and its ranges */
void check_memory(struct doctor *doctor);

#endif
