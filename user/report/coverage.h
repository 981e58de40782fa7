/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What was traced, and what was missed: the first lines of every report. */
#ifndef REPORT_COVERAGE_H
#define REPORT_COVERAGE_H

#include "report/sheet.h"

/* A new sheet that says so. */
struct sheet *coverage_sheet(const struct summary *summary);

#endif
