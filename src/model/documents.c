#include "model/documents.h"

#include <math.h>

#include "base/number.h"

/* The sums of the lengths, and of their second, third and fourth powers. */
typedef struct {
    double of[4];
} Powers;

static void add_pieces(Powers *sums, double length, double count)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sums->of); i++)
        sums->of[i] += count * pow(length, (double)i + 1);
}

static void add_document(Powers *sums, uint64_t length, uint32_t seq)
{
    add_pieces(sums, seq, floor((double)length / seq));
    add_pieces(sums, (double)(length % seq), 1);
}

/* Attention costs the sum of the squares. A sequence draws documents until it is full, so the
 * variance of that sum is each one's about what its tokens would cost on average. */
static Documents documents_of(Powers sums, uint32_t seq)
{
    double tokens = sums.of[1] / sums.of[0];
    double variance = MAX(sums.of[3] - 2 * tokens * sums.of[2] + tokens * tokens * sums.of[1], 0) *
                      seq / sums.of[0];
    return (Documents){tokens, sqrt(variance) / (tokens * seq)};
}

bool documents_read(TextReader *reader, uint32_t seq, Documents *documents, GError **error)
{
    Powers sums = {0};
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    bool may_be_heading = true;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM) {
        const char *text = g_strstrip(line);
        if (*text == '\0' || *text == '#')
            continue;
        uint64_t length = 0;
        NumberStatus problem = number_parse_whole(text, UINT32_MAX, &length);
        bool is_heading = may_be_heading && g_ascii_isalpha(*text);
        may_be_heading = false;
        if (problem != NUMBER_OK && !is_heading)
            return fail_at(error, text_reader_place(reader),
                           "'%.40s' %s; expected one document's tokens on each line", text,
                           number_problem(problem));
        add_document(&sums, length, seq);
    }
    if (status != READ_END)
        return false;
    if (sums.of[0] <= 0)
        return fail_at(error, text_reader_place(reader),
                       "there is no document; expected one's tokens on each line");
    *documents = documents_of(sums, seq);
    return true;
}

bool documents_load(const Recipe *recipe, Notes *notes, Documents *documents, GError **error)
{
    static const Field length_field = {"doc-length", FIELD_COUNT, 0, 1, UINT32_MAX};
    *documents = (Documents){0};
    if (!recipe->doc_length || recipe->seq == 0)
        return true;
    if (!number_is_numeric(recipe->doc_length)) {
        g_autoptr(TextReader) reader = text_reader_open(recipe->doc_length, NULL, error);
        if (!reader || !documents_read(reader, recipe->seq, documents, error))
            return false;
        notes_add(notes,
                  "attention costs as if the documents of %s all had %.0f tokens, and more for the "
                  "rank that draws the longest",
                  recipe->doc_length, documents->tokens);
        return true;
    }
    uint32_t length = 0;
    if (!field_parse(&length_field, &length, recipe->doc_length, "--doc-length", PLACE_CALL, error))
        return false;
    documents->tokens = MIN(length, recipe->seq);
    return true;
}
