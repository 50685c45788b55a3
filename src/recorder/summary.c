#include "recorder/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A type's first number is its bits. The one without a number is unsigned bytes. */
static uint64_t bytes_of(const Call *call, Func func)
{
    uint64_t bits = strtoull(call->type + strcspn(call->type, "0123456789"), NULL, 10);
    bool is_share = func == FUNC_ALL_GATHER || func == FUNC_REDUCE_SCATTER;
    return call->count * (bits >= 8 ? bits / 8 : 1) * (is_share ? (uint64_t)call->comm->ranks : 1);
}

static void widen(uint64_t *least, uint64_t *most, uint64_t value, bool is_first)
{
    if (is_first || value < *least)
        *least = value;
    if (value > *most)
        *most = value;
}

void summary_add(Summary *summary, const Settings *settings, const Call *call)
{
    Func func = func_named(call->func);
    uint64_t bytes = bytes_of(call, func);
    SummaryRow *row = &summary->rows[func][SUMMARY_SIZES - 1 - __builtin_clzll(bytes | 1)];
    widen(&row->least_bytes, &row->most_bytes, bytes, row->calls++ == 0);
    if (call->status != STATUS_WHOLE)
        return;
    uint64_t ns = settings_gpu_ns(settings, call->times.end_ticks - call->times.start_ticks);
    widen(&row->least_ns, &row->most_ns, ns, row->timed_calls++ == 0);
    row->total_ns += ns;
}

#define ROW_START "%s of %" PRIu64 " to %" PRIu64 " bytes: %" PRIu64 " calls, "

static void say_row(const SummaryRow *row, const char *name, NcclLogger *logger)
{
    if (row->timed_calls > 0)
        SUMMARY_SAY(logger, NCCL_LOG_INFO,
                    ROW_START "%" PRIu64 " timed; mean %.1f us, least %.1f, most %.1f", name,
                    row->least_bytes, row->most_bytes, row->calls, row->timed_calls,
                    (double)row->total_ns / (double)row->timed_calls / 1e3,
                    (double)row->least_ns / 1e3, (double)row->most_ns / 1e3);
    else if (row->calls > 0)
        SUMMARY_SAY(logger, NCCL_LOG_INFO, ROW_START "none timed", name, row->least_bytes,
                    row->most_bytes, row->calls);
}

void summary_say(Summary *summary, NcclLogger *logger)
{
    for (Func func = 0; func <= FUNC_OTHER; func++)
        for (size_t size = 0; size < SUMMARY_SIZES; size++)
            say_row(&summary->rows[func][size], func < FUNC_OTHER ? func_names[func] : "others",
                    logger);
    memset(summary, 0, sizeof *summary);
}

void summary_say_lost(const uint64_t lost[LOST_KINDS], NcclLogger *logger)
{
    static const char *const causes[LOST_KINDS] = {
        [LOST_RING] = "calls dropped because the ring was full",
        [LOST_DISK] = "calls that could not be written",
        [LOST_POOL] = "calls left untimed because too many were open",
        [LOST_CHANNELS] = "reports of channels that came too late or made no sense",
        [LOST_COMMS] = "communicators not recorded",
    };
    for (LostKind kind = 0; kind < LOST_KINDS; kind++)
        if (lost[kind] > 0)
            SUMMARY_SAY(logger, NCCL_LOG_WARN, "%s, so far: %" PRIu64, causes[kind], lost[kind]);
}
