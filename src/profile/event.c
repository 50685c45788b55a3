#include "profile/event.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

/* So that the difference of any two times fits 64 bits. Counted from 1970, it is the year 2096. */
#define LATEST_US INT64_C(4000000000000000)
#define NO_TIME INT64_MIN

typedef enum {
    CATEGORY_UNSEEN,
    CATEGORY_OTHER,
    CATEGORY_KERNEL,
    CATEGORY_COPY,
    CATEGORY_LAUNCH,
    CATEGORY_RANGE,
} Category;

/* The members may come in any order, so the kind of event is settled after the last. */
typedef struct {
    KernelNames *names;
    bool is_complete; /* "ph" is X */
    Category category;
    bool has_name;
    EventKind as_kernel;
    EventKind as_range;
} Clues;

static inline bool is(const char *text, const char *literal)
{
    return text[0] == literal[0] && strcmp(text, literal) == 0;
}

static const char *read_text(JsonStream *stream)
{
    const char *text = json_stream_text(stream);
    return text ? text : "";
}

static void copy_text(char *to, const char *text)
{
    const char *end = NULL;
    g_strlcpy(to, text, EVENT_TEXT_BYTES);
    g_utf8_validate(to, -1, &end);
    to[end - to] = '\0';
}

static int64_t parse_count(const char *text)
{
    uint64_t count = 0;
    return number_parse_whole(text, INT64_MAX, &count) == NUMBER_OK ? (int64_t)count : EVENT_ABSENT;
}

/* A double cannot hold the nanoseconds since 1970, so plain decimals are read digit by digit. */
static int64_t parse_us_as_ns(const char *text)
{
    const char *at = text;
    int64_t whole_us = 0;
    while (g_ascii_isdigit(*at) && whole_us < LATEST_US)
        whole_us = whole_us * 10 + (*at++ - '0');
    int64_t tenths_ns = 0;
    if (*at == '.')
        for (int64_t weight = 1000; g_ascii_isdigit(*++at); weight /= 10)
            tenths_ns += (*at - '0') * weight;
    if (at != text && *at == '\0' && whole_us < LATEST_US)
        return whole_us * 1000 + (tenths_ns + 5) / 10;
    char *end = NULL;
    double us = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && fabs(us) < (double)LATEST_US ? llround(us * 1000)
                                                                       : NO_TIME;
}

static Category category_of(const char *text)
{
    /* The names with a capital are those of PyTorch 1.12 and before. */
    if (is(text, "kernel") || is(text, "Kernel"))
        return CATEGORY_KERNEL;
    if (is(text, "cuda_runtime") || is(text, "cuda_driver") || is(text, "Runtime"))
        return CATEGORY_LAUNCH;
    if (is(text, "cpu_op") || is(text, "user_annotation") || is(text, "Operator"))
        return CATEGORY_RANGE;
    if (is(text, "gpu_memcpy") || is(text, "gpu_memset") || is(text, "Memcpy") ||
        is(text, "Memset"))
        return CATEGORY_COPY;
    return CATEGORY_OTHER;
}

static const EventKind kind_of_role[] = {[KERNEL_ROLE_COMPUTE] = EVENT_COMPUTE,
                                         [KERNEL_ROLE_NCCL] = EVENT_COMM,
                                         [KERNEL_ROLE_TRANSFER] = EVENT_TRANSFER,
                                         [KERNEL_ROLE_MEMCPY] = EVENT_COPY};

static void read_name(const char *name, Clues *clues, TraceEvent *event)
{
    clues->has_name = true;
    if (clues->category == CATEGORY_UNSEEN || clues->category == CATEGORY_KERNEL) {
        KernelSort sort = kernel_names_sort(clues->names, name);
        clues->as_kernel = kind_of_role[sort.role];
        event->class = sort.class;
    }
    if (g_str_has_prefix(name, "ProfilerStep#")) {
        event->step_number = parse_count(name + strlen("ProfilerStep#"));
        clues->as_range = event->step_number == EVENT_ABSENT ? EVENT_IGNORED : EVENT_STEP;
    } else if (g_str_has_prefix(name, "nccl:")) {
        copy_text(event->collective, name + strlen("nccl:"));
        clues->as_range = EVENT_NCCL_RANGE;
    }
}

/* The elements of one shape, such as [8192, 384]. */
static int64_t read_shape(JsonStream *stream)
{
    if (!json_stream_enter(stream, json_type_array))
        return EVENT_ABSENT;
    int64_t elements = 1;
    while (json_stream_next_item(stream)) {
        int64_t extent = parse_count(read_text(stream));
        if (elements < 0 || extent < 0 || __builtin_mul_overflow(elements, extent, &elements))
            elements = EVENT_ABSENT;
    }
    return elements;
}

/* A range lists the shapes of the tensors that go in. */
static void read_input_shapes(JsonStream *stream, TraceEvent *event)
{
    if (!json_stream_enter(stream, json_type_array))
        return;
    int64_t sum = 0;
    bool is_empty = true;
    for (; json_stream_next_item(stream); is_empty = false) {
        int64_t elements = read_shape(stream);
        if (sum < 0 || elements < 0 || __builtin_add_overflow(sum, elements, &sum))
            sum = EVENT_ABSENT;
    }
    event->in_elements = is_empty ? EVENT_ABSENT : sum;
}

static void read_input_types(JsonStream *stream, TraceEvent *event)
{
    if (json_stream_enter(stream, json_type_array))
        while (json_stream_next_item(stream))
            if (!event->type[0])
                copy_text(event->type, read_text(stream));
}

static void read_argument(JsonStream *stream, const char *key, TraceEvent *event)
{
    if (is(key, "correlation"))
        event->correlation = parse_count(read_text(stream));
    else if (is(key, "device"))
        event->device = parse_count(read_text(stream));
    else if (is(key, "In msg nelems"))
        event->in_elements = parse_count(read_text(stream));
    else if (is(key, "Out msg nelems"))
        event->out_elements = parse_count(read_text(stream));
    else if (is(key, "Group size"))
        event->group_ranks = parse_count(read_text(stream));
    else if (is(key, "dtype"))
        copy_text(event->type, read_text(stream));
    else if (is(key, "Collective name"))
        copy_text(event->collective, read_text(stream));
    else if (is(key, "Process Group Name"))
        copy_text(event->group_name, read_text(stream));
    else if (is(key, "Process Group Description"))
        copy_text(event->group_description, read_text(stream));
    else if (is(key, "Process Group Ranks"))
        copy_text(event->group_members, read_text(stream));
    else if (is(key, "Input Dims"))
        read_input_shapes(stream, event);
    else if (is(key, "Input type"))
        read_input_types(stream, event);
}

static bool needs_arguments(const Clues *clues)
{
    bool is_plain_range =
        clues->category == CATEGORY_RANGE && clues->has_name && clues->as_range == EVENT_IGNORED;
    return clues->category != CATEGORY_OTHER && !is_plain_range;
}

static void read_member(JsonStream *stream, const char *key, Clues *clues, TraceEvent *event)
{
    if (is(key, "ph"))
        clues->is_complete = is(read_text(stream), "X");
    else if (is(key, "cat"))
        clues->category = category_of(read_text(stream));
    else if (is(key, "name"))
        read_name(read_text(stream), clues, event);
    else if (is(key, "tid"))
        event->thread = g_str_hash(read_text(stream));
    else if (is(key, "ts"))
        event->start_ns = parse_us_as_ns(read_text(stream));
    else if (is(key, "dur"))
        event->duration_ns = parse_us_as_ns(read_text(stream));
    else if (is(key, "args") && needs_arguments(clues) &&
             json_stream_enter(stream, json_type_object))
        while ((key = json_stream_next_member(stream)))
            read_argument(stream, key, event);
}

static EventKind kind_of(const Clues *clues, const TraceEvent *event)
{
    switch (clues->category) {
    case CATEGORY_KERNEL:
        return clues->as_kernel != EVENT_COPY && event->collective[0] ? EVENT_COMM
                                                                      : clues->as_kernel;
    case CATEGORY_COPY:
        return EVENT_COPY;
    case CATEGORY_LAUNCH:
        return event->correlation == EVENT_ABSENT ? EVENT_IGNORED : EVENT_LAUNCH;
    case CATEGORY_RANGE:
        return clues->as_range;
    case CATEGORY_UNSEEN:
    case CATEGORY_OTHER:
        break;
    }
    return EVENT_IGNORED;
}

static void reset(TraceEvent *event)
{
    event->kind = EVENT_IGNORED;
    event->start_ns = event->duration_ns = NO_TIME;
    event->class = KERNEL_OTHER;
    event->thread = 0;
    event->step_number = event->correlation = event->device = EVENT_ABSENT;
    event->in_elements = event->out_elements = event->group_ranks = EVENT_ABSENT;
    event->type[0] = event->collective[0] = '\0';
    event->group_name[0] = event->group_description[0] = event->group_members[0] = '\0';
}

void trace_event_read(JsonStream *stream, KernelNames *names, TraceEvent *event)
{
    reset(event);
    if (!json_stream_enter(stream, json_type_object))
        return;
    Clues clues = {names, .as_kernel = EVENT_COMPUTE, .as_range = EVENT_IGNORED};
    for (const char *key = NULL; (key = json_stream_next_member(stream));)
        read_member(stream, key, &clues, event);
    if (!clues.is_complete || json_stream_has_failed(stream))
        return;
    event->kind = kind_of(&clues, event);
    bool is_timed = event->start_ns != NO_TIME && event->duration_ns >= 0 &&
                    event->duration_ns <= LIMIT_TIME_NS;
    if (event->kind != EVENT_IGNORED && !is_timed)
        event->kind = EVENT_UNTIMED;
}
