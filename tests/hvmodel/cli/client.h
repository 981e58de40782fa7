/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the model's programs share. Every function here exits with a message if it fails. */
#ifndef HVMODEL_CLIENT_H
#define HVMODEL_CLIENT_H

#include <stdbool.h>
#include <stddef.h>

#include "../control.h"

#define EXIT_USAGE 2

__u64 parse_number(const char *text);
__u64 parse_target(const char *text);

void model_run_program(char *const argv[]);
bool model_is_loaded(void);
void model_load(void);
void model_set(struct hvmodel_set set);
long model_call(struct hvmodel_call call);
void model_step(__u64 target, enum htm_type type, enum htm_op op);

void scatter_install(struct hvmodel_set set, __u64 seed);

void save_map(const char *path);
void save_trace(const char *path, __u64 target, char *const command[]);

#endif
