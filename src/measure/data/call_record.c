#include "measure/data/call_record.h"

#include <string.h>

#include "base/bounds.h"
#include "measure/data/log_text.h"

uint64_t call_size_bytes(const CallRecord *call, uint32_t ranks)
{
    if (!collective_has_shares(call->kind) || call->has_whole_size || ranks == 0)
        return call->bytes;
    return MIN(call->bytes, LIMIT_MESSAGE_BYTES / ranks) * ranks;
}

void call_take_members(CallRecord *call, const char *members, uint32_t ranks_per_node)
{
    uint32_t count = 0;
    uint32_t nodes = 0;
    uint64_t last = 0;
    uint64_t rank = 0;
    const char *next = members;
    for (; (members = log_whole(next + strspn(next, "[, "), LIMIT_GPUS, &rank)); next = members) {
        nodes += count == 0 || rank / ranks_per_node != last / ranks_per_node;
        if (++count == 2 && rank > last)
            call->stride = (uint32_t)(rank - last);
        last = rank;
    }
    if (*next == ']' && count > 0 && (call->ranks == 0 || call->ranks == count)) {
        call->ranks = count;
        call->nodes = nodes;
    }
}

void call_name_group(CallRecord *call, const char *name)
{
    bool is_empty = g_str_equal(name, "unknown") || g_str_equal(name, "undefined");
    g_strlcpy(call->group, is_empty ? "" : name, sizeof call->group);
}

void call_narrow_to_pair(CallRecord *call)
{
    call->ranks = 2;
    call->nodes = MIN(call->nodes, 2);
    call->is_local = true;
}

/* Ranks fill the nodes in order, so a pair shares a node if both fall in the same part. */
void call_narrow_to_peer(CallRecord *call, uint32_t peer)
{
    if (call->nodes > 1) {
        uint32_t ranks_per_node = call->ranks / call->nodes;
        call->nodes = peer / ranks_per_node == call->rank / ranks_per_node ? 1 : 2;
    }
    call_narrow_to_pair(call);
}

uint32_t call_rank_in_name(const char *path)
{
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *name = g_ascii_strdown(file, -1);
    const char *word = g_strrstr(name, "rank");
    uint64_t rank = NO_RANK;
    if (word &&
        log_whole(word + strlen("rank") + strspn(word + strlen("rank"), "-_=."), LIMIT_GPUS, &rank))
        return (uint32_t)rank;
    for (const char *at = name; *at; at++)
        if (at == name || !g_ascii_isdigit(at[-1]))
            log_whole(at, LIMIT_GPUS, &rank);
    return (uint32_t)rank;
}

uint32_t call_nodes_spanned(uint32_t ranks, uint32_t stride, uint32_t ranks_per_node)
{
    uint64_t last_rank = (uint64_t)(MAX(ranks, 1) - 1) * stride;
    return (uint32_t)MIN(last_rank / ranks_per_node + 1, MAX(ranks, 1));
}
