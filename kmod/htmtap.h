/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_MODULE_H
#define HTMTAP_MODULE_H

#include "compat.h"
#include "params.h"

#include <htmtap/abi.h>

#endif
