/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_DUMP_H
#define HTMTAP_DUMP_H

#include "capture.h"

/* Offers what every target of a stopped capture has traced. */
int htmtap_dump_window(struct htmtap_capture *capture);

#endif
