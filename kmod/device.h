/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_DEVICE_H
#define HTMTAP_DEVICE_H

int htmtap_device_init(void);
void htmtap_device_exit(void);

#endif
