#include "engine/period.h"

enum { MOST_SIGHTINGS = 64, MOST_HELD_BYTES = 4 << 20, MOST_THINNINGS = 31 };

typedef struct {
    StateWord *words;
    size_t length;
    uint64_t hash;
    Moment moment;
} Sighting;

static void sighting_clear(void *sighting)
{
    g_free(((Sighting *)sighting)->words);
}

void period_finder_clear(PeriodFinder *finder)
{
    g_clear_pointer(&finder->state.words, g_free);
    g_clear_pointer(&finder->sightings, g_array_unref);
}

static void remember(PeriodFinder *finder, Sighting sighting)
{
    if (!finder->sightings) {
        finder->sightings = g_array_new(FALSE, FALSE, sizeof(Sighting));
        g_array_set_clear_func(finder->sightings, sighting_clear);
    }
    if (finder->sightings->len == MOST_SIGHTINGS || finder->held_bytes > MOST_HELD_BYTES) {
        g_array_set_size(finder->sightings, 0);
        finder->held_bytes = 0;
        finder->thinnings = MIN(finder->thinnings + 1, MOST_THINNINGS);
    }
    size_t bytes = sighting.length * sizeof(StateWord);
    sighting.words = g_memdup2(sighting.words, bytes);
    finder->held_bytes += bytes;
    g_array_append_val(finder->sightings, sighting);
}

Moment period_finder_look(PeriodFinder *finder, Moment now)
{
    State present = finder->state;
    finder->state.length = 0;
    uint64_t hash = state_hash(&present);
    for (guint i = 0; finder->sightings && i < finder->sightings->len; i++) {
        const Sighting *past = &g_array_index(finder->sightings, Sighting, i);
        if (past->hash == hash && state_equals(&present, past->words, past->length))
            return (Moment){now.rounds - past->moment.rounds, now.time_ns - past->moment.time_ns};
    }
    remember(finder, (Sighting){present.words, present.length, hash, now});
    return (Moment){0};
}
