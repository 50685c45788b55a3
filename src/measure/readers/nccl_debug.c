/* NCCL's and RCCL's debug log: which collectives ran, and the algorithms that were chosen. */
#include <inttypes.h>
#include <string.h>

#include "base/names.h"
#include "measure/readers/reader.h"

enum { WORD_BYTES = 32, MOST_SIGHTINGS = 1000000 };

#define MARK "NCCL INFO "

/* Every key starts with the process, since a communicator's address means nothing outside it. */
typedef struct {
    GHashTable *sightings; /* by communicator, kind and size */
    GHashTable *latest;    /* the same ones, by kind and size, and by size alone */
    GHashTable *nodes;     /* by communicator */
    uint64_t ranks;        /* of the communicators that were set up; 0 for none */
    bool has_several_sizes;
} DebugLog;

typedef struct {
    const Reading *reading;
    DebugLog *log;
    const char *process;
    const char *text; /* after the mark */
} Message;

static void start(void *state)
{
    DebugLog *log = state;
    log->sightings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    log->latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    log->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void clear(void *state)
{
    DebugLog *log = state;
    g_hash_table_unref(log->sightings);
    g_hash_table_unref(log->latest);
    g_hash_table_unref(log->nodes);
}

static char *size_key(const Message *message, const char *communicator, CollectiveKind kind,
                      uint64_t bytes)
{
    return g_strdup_printf("%s %s %d %" PRIu64, message->process, communicator, kind, bytes);
}

/* Counts one more call. NULL past the limit. */
static Sighting *sight(const Message *message, const char *communicator, Sighting like)
{
    GHashTable *sightings = message->log->sightings;
    g_autofree char *key = size_key(message, communicator, like.kind, like.bytes);
    Sighting *sighting = g_hash_table_lookup(sightings, key);
    if (!sighting && g_hash_table_size(sightings) == MOST_SIGHTINGS)
        return NULL;
    if (!sighting) {
        like.file = message->reading->place.source;
        sighting = g_memdup2(&like, sizeof like);
        g_hash_table_insert(sightings, g_steal_pointer(&key), sighting);
    }
    sighting->count++;
    return sighting;
}

static LineKind take_call(const Message *message, CollectiveKind kind)
{
    static const uint8_t element_bytes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    uint64_t count = 0;
    uint64_t type = 0;
    uint64_t ranks = 0;
    char communicator[WORD_BYTES];
    const char *next = log_after(message->text, " count ");
    next = log_whole(next, LIMIT_MESSAGE_BYTES / sizeof(double), &count);
    next = log_whole(log_after(next, " datatype "), G_N_ELEMENTS(element_bytes) - 1, &type);
    next = log_word(log_after(next, " comm "), communicator, sizeof communicator);
    next = log_whole(log_after(next, "[nranks="), LIMIT_GPUS, &ranks);
    if (!next || *next != ']')
        return LINE_DAMAGED;
    if (kind == COLLECTIVE_NONE || ranks < 2 || count == 0)
        return LINE_KNOWN;
    g_autofree char *key = g_strconcat(message->process, " ", communicator, NULL);
    uint32_t nodes = GPOINTER_TO_UINT(g_hash_table_lookup(message->log->nodes, key));
    /* An all-to-all counts what goes to one peer. */
    uint64_t peers = kind == COLLECTIVE_ALLTOALL ? ranks : 1;
    uint64_t bytes = MIN(count * element_bytes[type], LIMIT_MESSAGE_BYTES / peers) * peers;
    ranks = kind == COLLECTIVE_SENDRECV ? 2 : ranks;
    Sighting *sighting =
        sight(message, communicator,
              (Sighting){kind, (uint32_t)ranks, (uint32_t)MIN(nodes, ranks), bytes});
    if (!sighting)
        return LINE_OTHER;
    g_hash_table_insert(message->log->latest, size_key(message, "", kind, bytes), sighting);
    g_hash_table_insert(message->log->latest, size_key(message, "", COLLECTIVE_NONE, bytes),
                        sighting);
    return LINE_TAKEN;
}

/* By its name, or by its number from 0, as older releases have it. 0 for neither. */
static int choice_named(const char *const *names, unsigned count, const char *word)
{
    uint64_t number = 0;
    if (log_whole(word, count - 2, &number))
        return (int)number + 1;
    return MAX(names_find(names, word), 0);
}

/* `size` is where "N Bytes -> Algo" starts. The kind is NONE in the older form. */
static LineKind take_choice(const Message *message, CollectiveKind kind, const char *size)
{
    uint64_t bytes = 0;
    char algorithm[WORD_BYTES];
    char protocol[WORD_BYTES];
    const char *next = log_after(log_whole(size, LIMIT_MESSAGE_BYTES, &bytes), " Bytes -> Algo ");
    next = log_after(log_word(next, algorithm, sizeof algorithm), " proto ");
    next = log_word(next, protocol, sizeof protocol);
    if (!next || *next != ' ')
        return LINE_DAMAGED;
    Pair pair = {(Algorithm)choice_named(algorithm_names, ALGORITHM_COUNT, algorithm),
                 (Protocol)choice_named(protocol_names, PROTOCOL_COUNT, protocol)};
    if (pair.algorithm == ALGORITHM_NONE || pair.protocol == PROTOCOL_NONE || bytes == 0)
        return LINE_OTHER;
    g_autofree char *key = size_key(message, "", kind, bytes);
    Sighting *sighting = g_hash_table_lookup(message->log->latest, key);
    if (!sighting && !(sighting = sight(message, "", (Sighting){kind, .bytes = bytes})))
        return LINE_OTHER;
    sighting->pair = pair;
    return LINE_TAKEN;
}

static void take_set_up(const Message *message)
{
    DebugLog *log = message->log;
    const char *text = message->text;
    char communicator[WORD_BYTES];
    uint64_t ranks = 0;
    uint64_t nodes = 0;
    if (!log_word(log_after(text, "comm "), communicator, sizeof communicator))
        return;
    if (log_after(log_whole(log_after(text, " nNodes "), LIMIT_GPUS, &nodes), " "))
        g_hash_table_insert(log->nodes, g_strconcat(message->process, " ", communicator, NULL),
                            GUINT_TO_POINTER(nodes));
    if (log_after(log_whole(log_after(text, " nranks "), LIMIT_GPUS, &ranks), "Init COMPLETE") &&
        ranks > 1) {
        log->has_several_sizes |= log->ranks > 0 && log->ranks != ranks;
        log->ranks = ranks;
    }
}

static LineKind take_message(const Message *message)
{
    char operation[WORD_BYTES];
    const char *rest = log_word(message->text, operation, sizeof operation);
    if (rest && g_str_has_prefix(rest, ": opCount"))
        return take_call(message, call_kind_named(operation));
    if (rest && g_str_has_prefix(rest, " Bytes ->"))
        return take_choice(message, COLLECTIVE_NONE, message->text);
    if (rest && *rest == ':' && call_kind_named(operation) && strstr(rest, " Bytes ->"))
        return take_choice(message, call_kind_named(operation), log_after(rest, ":"));
    take_set_up(message);
    return LINE_KNOWN;
}

/* HOST:PID of the "HOST:PID:TID [GPU] " that ends at `mark`. */
static char *process_before(const char *line, const char *mark)
{
    const char *end = mark;
    while (end > line && *end != ':')
        end--;
    const char *begin = end;
    while (begin > line && !strchr(" ]>", begin[-1]))
        begin--;
    return g_strndup(begin, (size_t)(end - begin));
}

/* The messages of several processes may share a line. */
static LineKind take(const Reading *reading, void *state, const char *line)
{
    LineKind kind = LINE_OTHER;
    for (const char *mark = strstr(line, MARK); mark;) {
        const char *begin = mark + strlen(MARK);
        const char *next = strstr(begin, MARK);
        g_autofree char *process = process_before(line, mark);
        g_autofree char *text = next ? g_strndup(begin, (size_t)(next - begin)) : g_strdup(begin);
        LineKind found = take_message(&(Message){reading, state, process, text});
        kind = kind == LINE_TAKEN ? kind : found;
        line = begin;
        mark = next;
    }
    return kind;
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    const DebugLog *log = state;
    g_autoptr(GList) list = g_hash_table_get_values(log->sightings);
    for (const GList *item = list; item; item = item->next) {
        Sighting *sighting = item->data;
        if (sighting->ranks == 0 && !log->has_several_sizes)
            sighting->ranks = (uint32_t)log->ranks;
        g_array_append_vals(reading->measurements->sightings, sighting, 1);
    }
    return true;
}

const Reader nccl_debug_reader = {
    .format = DEBUG_LOG_FORMAT,
    .subject = SUBJECT_COLLECTIVES,
    .state_size = sizeof(DebugLog),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
    .no_records = "NCCL logged no collective; expected a run with NCCL_DEBUG=INFO "
                  "NCCL_DEBUG_SUBSYS=INIT,COLL,TUNING",
};
