#include "page/insides.h"

enum { INSIDES_BYTES = 800000, IN_PIECES_BYTES = 14 };
enum { TRACK_COMPUTE, TRACK_WAITING, TRACK_STREAMS };
enum { TRACK_COUNT = TRACK_STREAMS + PLAYBACK_STREAMS };

typedef struct {
    GArray *numbers; /* of int64_t; NULL until the track has a slice */
    int64_t start_ns;
    int64_t end_ns;
} OpenSeries;

typedef struct {
    bool is_seen;
    int64_t label;
    int64_t transfers;
} CellUse;

typedef struct {
    OpenSeries tracks[TRACK_COUNT];
    CellUse *cells; /* by line and phase; NULL until the stage has a slice */
    bool lacks_label;
} StageInside;

struct Insides {
    const Result *result;
    Labels *labels;
    StageInside *stages;
    PackedSet series;
    PackedSet sealed;
    size_t room_bytes;
};

Insides *insides_new(const Result *result, Labels *labels)
{
    Insides *insides = g_new(Insides, 1);
    *insides = (Insides){
        .result = result,
        .labels = labels,
        .stages = g_new0(StageInside, result->layout.pp),
        .series = packed_set_new(),
        .sealed = packed_set_new(),
        .room_bytes = INSIDES_BYTES,
    };
    return insides;
}

void insides_free(Insides *insides)
{
    for (uint32_t stage = 0; stage < insides->result->layout.pp; stage++) {
        for (size_t track = 0; track < TRACK_COUNT; track++)
            g_clear_pointer(&insides->stages[stage].tracks[track].numbers, g_array_unref);
        g_free(insides->stages[stage].cells);
    }
    g_free(insides->stages);
    packed_set_clear(&insides->series);
    packed_set_clear(&insides->sealed);
    g_free(insides);
}

static CellUse *use_of(Insides *insides, const Slice *slice)
{
    const StageResult *result = &insides->result->stages[slice->stage];
    StageInside *stage = &insides->stages[slice->stage];
    if (!stage->cells)
        stage->cells = g_new0(CellUse, (size_t)result->line_count * PHASE_COUNT);
    CellUse *use = &stage->cells[slice->line * PHASE_COUNT + slice->phase];
    if (use->is_seen)
        return use;
    *use = (CellUse){true, NO_ROOM};
    if (insides->room_bytes >= IN_PIECES_BYTES) {
        insides->room_bytes -= IN_PIECES_BYTES;
        use->label = labels_index(insides->labels, &result->lines[slice->line], slice->phase,
                                  &insides->room_bytes);
    }
    return use;
}

static void append_slice(Insides *insides, size_t track, const Slice *slice)
{
    StageInside *stage = &insides->stages[slice->stage];
    CellUse *use = use_of(insides, slice);
    use->transfers += track >= TRACK_STREAMS;
    stage->lacks_label |= use->label == NO_ROOM;
    OpenSeries *series = &stage->tracks[track];
    if (!series->numbers)
        series->numbers = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (series->numbers->len == 0)
        series->start_ns = series->end_ns = slice->start_ns;
    const int64_t numbers[] = {use->label, slice->line, slice->start_ns - series->end_ns,
                               slice->end_ns - slice->start_ns};
    g_array_append_vals(series->numbers, numbers, G_N_ELEMENTS(numbers));
    series->end_ns = slice->end_ns;
}

void insides_take(Insides *insides, const Slice *slice)
{
    if (slice->kind == SLICE_COMPUTE)
        append_slice(insides, TRACK_COMPUTE, slice);
    else if (slice->kind == SLICE_EXPOSED)
        append_slice(insides, TRACK_WAITING, slice);
    else if (slice->kind == SLICE_TRANSFER)
        append_slice(insides, TRACK_STREAMS + slice->stream, slice);
}

int64_t insides_seal(Insides *insides, uint32_t stage, int64_t origin_ns)
{
    StageInside *open = &insides->stages[stage];
    g_autoptr(GArray) inside = g_array_new(FALSE, FALSE, sizeof(int64_t));
    bool is_whole = !open->lacks_label;
    open->lacks_label = false;
    for (int64_t track = 0; track < TRACK_COUNT; track++) {
        const OpenSeries *series = &open->tracks[track];
        if (!series->numbers || series->numbers->len == 0)
            continue;
        int64_t index =
            is_whole ? packed_set_index(&insides->series, series->numbers, &insides->room_bytes)
                     : NO_ROOM;
        is_whole = index != NO_ROOM;
        const int64_t numbers[] = {track, series->start_ns - origin_ns, index};
        g_array_append_vals(inside, numbers, G_N_ELEMENTS(numbers));
        g_array_set_size(series->numbers, 0);
    }
    return is_whole ? packed_set_index(&insides->sealed, inside, &insides->room_bytes) : NO_ROOM;
}

void insides_add_pieces(const Insides *insides, uint32_t stage, json_object *lane)
{
    const StageResult *result = &insides->result->stages[stage];
    const CellUse *cells = insides->stages[stage].cells;
    g_autoptr(GString) items = g_string_new(NULL);
    for (uint32_t line = 0; cells && line < result->line_count; line++) {
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            const CellUse *use = &cells[line * PHASE_COUNT + phase];
            if (use->label != NO_ROOM &&
                use->transfers > result->lines[line].cells[phase].tally.calls)
                packed_append(items, (const int64_t[]){line, use->label}, 2);
        }
    }
    packed_add(lane, "in_pieces", items);
}

void insides_add_json(const Insides *insides, json_object *timeline)
{
    json_object *names = json_add_array(timeline, "tracks");
    json_object_array_add(names, json_new_text("compute"));
    json_object_array_add(names, json_new_text("waiting"));
    for (uint32_t stream = 0; stream < PLAYBACK_STREAMS; stream++)
        json_object_array_add(names, json_new_text(playback_stream_name(stream)));
    packed_add(timeline, "insides", insides->sealed.items);
    packed_add(timeline, "series", insides->series.items);
}
