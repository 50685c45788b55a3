/* A description of the engine, or of a part of it, that can be compared and kept. */
#pragma once

#include <glib.h>

#include "engine/op.h"

typedef union {
    int64_t number;
    const Op *op;
} StateWord;

/* Starts zeroed. Its owner frees `words`. */
typedef struct {
    StateWord *words;
    size_t length;
    size_t capacity;
} State;

/* Makes room at the end, for the caller to fill. */
static inline StateWord *state_extend(State *state, size_t count)
{
    state->length += count;
    if (G_UNLIKELY(state->length > state->capacity)) {
        state->capacity = 2 * state->length;
        state->words = g_renew(StateWord, state->words, state->capacity);
    }
    return state->words + state->length - count;
}

static inline void state_add(State *state, int64_t number)
{
    state_extend(state, 1)->number = number;
}

static inline StateWord state_word_of(const Op *op)
{
    StateWord word = {0};
    word.op = op;
    return word;
}

static inline void state_add_op(State *state, const Op *op)
{
    *state_extend(state, 1) = state_word_of(op);
}

static inline uint64_t state_hash(const State *state)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < state->length; i++)
        hash = hash * 1000003 + (uint64_t)state->words[i].number;
    return hash;
}

static inline bool state_equals(const State *state, const StateWord *words, size_t length)
{
    if (length != state->length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (words[i].number != state->words[i].number)
            return false;
    return true;
}
