/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The view of `htmtap check` */
#ifndef RENDER_CHECK_H
#define RENDER_CHECK_H

#include "analysis/self_check.h"
#include "render/view.h"

struct check_view {
	struct view view;
	struct self_check check;
	struct position_form form;
};

/* Release its `check` afterwards. */
void check_view_init(struct check_view *view);

#endif
