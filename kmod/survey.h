/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_SURVEY_H
#define HTMTAP_SURVEY_H

#include "capture.h"

/* Adds the CPUs that the targets of an idle @capture are to @cpus. -ENXIO if there is none. */
int htmtap_survey_cpus(struct htmtap_capture *capture, struct cpumask *cpus);

#endif
