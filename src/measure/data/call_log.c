#include "measure/data/call_log.h"

#include <inttypes.h>

#include "base/bounds.h"

enum { TEXT_CHUNK_BYTES = 1024 };

static guint hash_call(const void *data)
{
    const JoinedCall *call = data;
    return (guint)((call->communicator ^ call->communicator >> 32) + call->sequence * 2654435761U) ^
           g_direct_hash(call->group);
}

static gboolean is_same_call(const void *a_data, const void *b_data)
{
    const JoinedCall *a = a_data;
    const JoinedCall *b = b_data;
    return a->communicator == b->communicator && a->sequence == b->sequence && a->group == b->group;
}

CallLog *call_log_new(const char *format)
{
    CallLog *log = g_new(CallLog, 1);
    *log = (CallLog){
        .format = format,
        .calls = g_ptr_array_new_with_free_func(g_free),
        .by_name = g_hash_table_new(hash_call, is_same_call),
        .groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .processes = g_hash_table_new(NULL, NULL),
        .texts = g_string_chunk_new(TEXT_CHUNK_BYTES),
    };
    return log;
}

void call_log_free(CallLog *log)
{
    g_ptr_array_unref(log->calls);
    g_hash_table_unref(log->by_name);
    g_hash_table_unref(log->groups);
    g_hash_table_unref(log->processes);
    g_string_chunk_free(log->texts);
    g_free(log);
}

/* NULL past the limit. */
static CallGroup *group_of(CallLog *log, const CallRecord *record, const char *source)
{
    /* Communicators of unknown size may differ in it, so they stay apart. */
    g_autofree char *key = g_strdup_printf(
        "%d %u %u %u %d %" PRIu64 " %s", record->kind, record->ranks, record->nodes, record->stride,
        record->has_whole_size, record->ranks ? 0 : record->communicator, record->group);
    CallGroup *group = g_hash_table_lookup(log->groups, key);
    if (group || g_hash_table_size(log->groups) == LIMIT_CALL_GROUPS)
        return group;
    group = g_new(CallGroup, 1);
    *group = (CallGroup){record->kind,
                         record->ranks,
                         record->nodes,
                         record->stride,
                         record->has_whole_size,
                         g_string_chunk_insert_const(log->texts, record->group),
                         g_string_chunk_insert_const(log->texts, source)};
    g_hash_table_insert(log->groups, g_steal_pointer(&key), group);
    return group;
}

static JoinedCall *call_of(CallLog *log, const CallRecord *record, const char *source)
{
    const JoinedCall name = {record->communicator, record->sequence, group_of(log, record, source),
                             .is_local = record->is_local};
    JoinedCall *call = record->is_local ? NULL : g_hash_table_lookup(log->by_name, &name);
    if (call || !name.group || log->calls->len == LIMIT_CALLS)
        return call;
    call = g_memdup2(&name, sizeof name);
    g_ptr_array_add(log->calls, call);
    if (!record->is_local)
        g_hash_table_add(log->by_name, call);
    return call;
}

void call_log_add(CallLog *log, const CallRecord *record, const char *source)
{
    if (record->ranks == 1 || record->bytes == 0) {
        log->trivial_records++;
        return;
    }
    JoinedCall *call = call_of(log, record, source);
    if (!call) {
        log->is_full = true;
        return;
    }
    char *process =
        g_string_chunk_insert_const(log->texts, *record->process ? record->process : source);
    g_hash_table_add(log->processes, process);
    call_times_add(&call->times, record, process);
    call->bytes = MAX(call->bytes, MIN(record->bytes, LIMIT_MESSAGE_BYTES));
    call->sum_us += MAX(record->time_us, record->longest_us);
    call->hidden_us += record->hidden_us;
    call->step = record->step;
    call->is_range |= record->longest_us > 0;
}

void call_log_sweep(CallLog *log, bool (*goes)(const JoinedCall *call, void *data), void *data)
{
    guint kept = 0;
    for (guint i = 0; i < log->calls->len; i++) {
        JoinedCall *call = g_steal_pointer(&log->calls->pdata[i]);
        if (!goes(call, data)) {
            log->calls->pdata[kept++] = call;
            continue;
        }
        if (!call->is_local)
            g_hash_table_remove(log->by_name, call);
        g_free(call);
    }
    g_ptr_array_set_size(log->calls, (gint)kept);
}

/* The call that stands for all of its kind and communicator, and has the most records of any. */
static JoinedCall *fullest_like(GHashTable *fullest, const JoinedCall *call)
{
    const JoinedCall name = {call->communicator, 0, call->group};
    JoinedCall *found = g_hash_table_lookup(fullest, &name);
    if (!found) {
        found = g_memdup2(&name, sizeof name);
        g_hash_table_add(fullest, found);
    }
    return found;
}

static bool lacks_records(const JoinedCall *call, void *fullest)
{
    return call->times.records < fullest_like(fullest, call)->times.records;
}

guint call_log_keep_fullest(CallLog *log)
{
    g_autoptr(GHashTable) fullest = g_hash_table_new_full(hash_call, is_same_call, g_free, NULL);
    guint before = log->calls->len;
    for (guint i = 0; i < before; i++) {
        const JoinedCall *call = log->calls->pdata[i];
        JoinedCall *found = fullest_like(fullest, call);
        found->times.records =
            MAX(found->times.records, MIN(call->times.records, call->group->ranks));
    }
    call_log_sweep(log, lacks_records, fullest);
    return before - log->calls->len;
}

uint64_t call_log_hash(const char *name)
{
    /* FNV-1a, since GLib's hashes have 32 bits, and a large job has thousands of groups. */
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *name; name++)
        hash = (hash ^ (guchar)*name) * UINT64_C(1099511628211);
    return hash;
}
