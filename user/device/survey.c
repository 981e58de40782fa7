// SPDX-License-Identifier: GPL-2.0-or-later
#include "device/survey.h"

#include <errno.h>

#include <htmtap/hcall.h>

#include "base/intern.h"
#include "base/interrupt.h"

#define REPLY_HEADER_SIZE 32

GBytes *reply_trim(GByteArray *reply)
{
	size_t size = reply->len;
	GBytes *bytes;

	while (size > REPLY_HEADER_SIZE && !reply->data[size - 1])
		size--;
	bytes = g_bytes_new(reply->data, size);
	g_byte_array_unref(reply);
	return bytes;
}

const char *buffer_size_words(uint64_t size)
{
	unsigned int log2_size = g_bit_storage(size) - 1;
	g_autofree char *words = NULL;

	if (!size)
		return "none";
	words = g_strdup_printf("%u %ciB", 1U << log2_size % 10, " KMGT"[log2_size / 10]);
	return intern(words);
}

static void survey_add(struct survey *survey, struct htmtap_target target, GByteArray *reply)
{
	unsigned int log2_size = htmtap_status_log2_buffer(reply->data);
	struct sighting sighting = { target, 0, reply_trim(reply) };

	if (htmtap_log2_buffer_credible(log2_size)) {
		sighting.buffer_size = 1ULL << log2_size;
		survey->buffers++;
	}
	g_array_append_val(survey->sightings, sighting);
}

bool failure_is_local(const struct htmtap_failure *failure)
{
	return failure->cause == HTMTAP_CAUSE_REFUSED && !htmtap_hcall_denied(failure->value);
}

static bool survey_ask(struct survey *survey, struct device *device, struct htmtap_target target,
		       struct device_error *error)
{
	GByteArray *reply = device_query(device, HTMTAP_HTM_STATUS, target, 0, error);

	if (reply)
		survey_add(survey, target, reply);
	else if (!failure_is_local(&error->failure))
		return false;
	else if (!device_error_is_bad_parameter(error))
		survey->refusal = survey->refusals++ ? survey->refusal : *error;
	else if (!survey->absence.number)
		survey->absence = *error;
	return true;
}

struct htmtap_target survey_target(unsigned int index, enum htmtap_trace_type type)
{
	return (struct htmtap_target){ index / SURVEY_CORES / SURVEY_CHIPS,
				       index / SURVEY_CORES % SURVEY_CHIPS, index % SURVEY_CORES,
				       type };
}

/* Cores and chips can be deconfigured, so a hole in the numbers is not their end. */
bool survey_take(struct survey *survey, struct device *device, enum htmtap_trace_type type,
		 struct device_error *error)
{
	*survey = (struct survey){ g_array_new(FALSE, FALSE, sizeof(struct sighting)) };
	for (unsigned int i = 0; i < SURVEY_TARGETS; i++) {
		if (interrupted()) {
			*error = (struct device_error){ EINTR };
			return false;
		}
		if (!survey_ask(survey, device, survey_target(i, type), error))
			return false;
	}
	return true;
}

bool survey_is_blind(const struct survey *survey)
{
	return !survey->sightings->len || survey->sightings->len == SURVEY_TARGETS;
}

char *survey_blind_words(const struct survey *survey)
{
	if (survey->sightings->len)
		return g_strdup("the status call answers for every target up to " SURVEY_LAST);
	if (!survey->refusals)
		return g_strdup("no target up to " SURVEY_LAST " answers the status call");
	return g_strdup_printf("the status call fails with code %lld",
			       survey->refusal.failure.value);
}

void survey_free(struct survey *survey)
{
	if (!survey->sightings)
		return;
	for (unsigned int i = 0; i < survey->sightings->len; i++)
		g_bytes_unref(survey_at(survey, i)->reply);
	g_array_unref(survey->sightings);
}
