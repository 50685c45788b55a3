#include "workload/known_rows.h"

#include <string.h>

enum { SLOT_BITS = 8, LONGEST_TEXT_BYTES = 160 };

typedef struct {
    char text[LONGEST_TEXT_BYTES];
    size_t length;
    bool is_learnt;
    uint32_t row_id;
} Slot;

struct KnownRows {
    Slot *slots[1 << SLOT_BITS]; /* by hash; a new text takes the place of an old one */
    Slot *asked;                 /* NULL where the last text was not kept */
};

KnownRows *known_rows_new(void)
{
    return g_new0(KnownRows, 1);
}

void known_rows_free(KnownRows *known)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known->slots); i++)
        g_free(known->slots[i]);
    g_free(known);
}

static size_t slot_of(const char *text, size_t length)
{
    uint64_t hash = length;
    for (size_t at = 0; at + sizeof hash <= length; at += sizeof hash) {
        uint64_t piece = 0;
        memcpy(&piece, text + at, sizeof piece);
        hash = (hash ^ hash >> 32 ^ piece) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash >> (64 - SLOT_BITS);
}

bool known_rows_recall(KnownRows *known, const char *text, uint32_t *row_id)
{
    known->asked = NULL;
    const char *end = strchr(text, '\n');
    if (!end || end - text > LONGEST_TEXT_BYTES)
        return false;
    size_t length = (size_t)(end - text);
    Slot **place = &known->slots[slot_of(text, length)];
    Slot *slot = *place = *place ? *place : g_new0(Slot, 1);
    if (slot->is_learnt && slot->length == length && memcmp(slot->text, text, length) == 0) {
        *row_id = slot->row_id;
        return true;
    }
    memcpy(slot->text, text, length);
    slot->length = length;
    slot->is_learnt = false;
    known->asked = slot;
    return false;
}

void known_rows_learn(KnownRows *known, uint32_t row_id)
{
    if (!known->asked)
        return;
    known->asked->row_id = row_id;
    known->asked->is_learnt = true;
}
