#include "measure/readers/recorded_line.h"

#include <string.h>

#include "base/bounds.h"
#include "measure/data/log_text.h"

enum { ID_DIGITS = 16, LONGEST_INTERVAL_MS = 86400000 };

static const char *next_word(char **text)
{
    char *word = *text;
    while (*word == ' ' || *word == '\t')
        word++;
    char *end = word;
    while (*end && *end != ' ' && *end != '\t')
        end++;
    *text = end + (*end != '\0');
    *end = '\0';
    return word;
}

RecordedLine recorded_line_split(char *text)
{
    RecordedLine line = {next_word(&text)};
    for (size_t i = 0; i < RECORDED_WORDS; i++)
        line.words[i] = next_word(&text);
    return line;
}

bool recorded_line_whole(const RecordedLine *line, int word, uint64_t max, uint64_t *value)
{
    const char *rest = log_whole(line->words[word], max, value);
    return rest && *rest == '\0';
}

bool recorded_line_comm(const RecordedLine *line, RecordedComm *comm)
{
    const char *id = line->words[COMM_LINE_ID];
    const char *name = line->words[COMM_LINE_NAME];
    char *id_end = NULL;
    comm->id = g_ascii_strtoull(id, &id_end, 16);
    comm->name = g_str_equal(name, RECORD_NONE) ? "" : name;
    comm->nodes = 0;
    bool is_whole = *name && *id_end == '\0' && strlen(id) <= ID_DIGITS &&
                    recorded_line_whole(line, COMM_LINE_INDEX, UINT32_MAX, &comm->index) &&
                    recorded_line_whole(line, COMM_LINE_RANKS, LIMIT_GPUS, &comm->ranks) &&
                    recorded_line_whole(line, COMM_LINE_RANK, LIMIT_GPUS, &comm->rank) &&
                    comm->rank < comm->ranks;
    if (is_whole)
        recorded_line_whole(line, COMM_LINE_NODES, comm->ranks, &comm->nodes);
    return is_whole;
}

bool recorded_line_head(const RecordedLine *line, RecordedHead *head)
{
    *head = (RecordedHead){.host = line->words[HEAD_HOST], .job = line->words[HEAD_JOB]};
    return g_str_equal(line->kind, RECORD_LINE_HEAD) &&
           recorded_line_whole(line, HEAD_VERSION, UINT32_MAX, &head->version) &&
           head->version == RECORD_FORMAT_VERSION && *head->job &&
           recorded_line_whole(line, HEAD_PID, UINT32_MAX, &head->pid) &&
           recorded_line_whole(line, HEAD_BEGAN_NS, INT64_MAX, &head->began_ns) &&
           recorded_line_whole(line, HEAD_PART, UINT32_MAX, &head->part) &&
           recorded_line_whole(line, HEAD_INTERVAL_MS, LONGEST_INTERVAL_MS, &head->interval_ms);
}
