// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/live.h"

#include "core/message.h"

int live_run(const struct live_options *options, struct pipeline_options *pipeline_options,
	     struct sink *sink)
{
	note("this build reads only files");
	return EXIT_FAILED;
}
