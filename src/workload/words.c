#include "workload/words.h"

const Word *words_peek(Words *words, unsigned ahead)
{
    while (words->count <= ahead && !words->has_ended) {
        Word *slot = &words->ring[(words->first + words->count) % WORDS_AHEAD];
        if (text_reader_word(words->reader, slot, &words->failure) == READ_ITEM)
            words->count++;
        else
            words->has_ended = true;
    }
    return ahead < words->count ? &words->ring[(words->first + ahead) % WORDS_AHEAD] : NULL;
}

const Word *words_take(Words *words)
{
    const Word *word = words_peek(words, 0);
    if (word) {
        words->first = (words->first + 1) % WORDS_AHEAD;
        words->count--;
    }
    return word;
}

const char *words_text_after(Words *words, unsigned ahead)
{
    if (words->count != ahead || words->has_ended)
        return NULL;
    const char *text = text_reader_peek(words->reader, &words->failure);
    words->has_ended = !text;
    return text;
}

void words_drop_line(Words *words)
{
    char *rest = NULL;
    words->has_ended = text_reader_line(words->reader, &rest, &words->failure) != READ_ITEM;
}

uint64_t words_last_line(const Words *words)
{
    return words->ring[(words->first + WORDS_AHEAD - 1) % WORDS_AHEAD].line;
}

Place words_place(const Words *words, const Word *word)
{
    Place place = text_reader_place(words->reader);
    if (word)
        place.line = word->line;
    return place;
}
