/* A channel's unread messages. A sender that is ahead of the engine's clock posts them early. */
#pragma once

#include <string.h>

#include "engine/state.h"

typedef struct {
    int64_t ready_ns; /* its data, at the sender */
    int64_t arrival_ns;
} Message;

/* Starts zeroed. Its owner frees `early`. */
typedef struct {
    uint32_t arrived; /* the oldest ones: nobody can wait for these, so their times are let go */
    uint32_t early_count;
    uint32_t capacity;
    Message *early; /* a few, since no rank gets more than a routine ahead */
} Mailbox;

static inline Message mailbox_take_early(Mailbox *mailbox)
{
    Message oldest = mailbox->early[0];
    if (--mailbox->early_count > 0)
        memmove(mailbox->early, mailbox->early + 1, mailbox->early_count * sizeof oldest);
    return oldest;
}

static inline void mailbox_catch_up(Mailbox *mailbox, int64_t now_ns)
{
    for (; mailbox->early_count > 0 && mailbox->early[0].arrival_ns <= now_ns; mailbox->arrived++)
        mailbox_take_early(mailbox);
}

static inline void mailbox_post(Mailbox *mailbox, Message message, int64_t now_ns)
{
    if (mailbox->early_count == mailbox->capacity) {
        mailbox->capacity = 2 * mailbox->capacity + 1;
        mailbox->early = g_renew(Message, mailbox->early, mailbox->capacity);
    }
    mailbox->early[mailbox->early_count++] = message;
    mailbox_catch_up(mailbox, now_ns);
}

static inline void mailbox_describe(Mailbox *mailbox, int64_t now_ns, State *state)
{
    mailbox_catch_up(mailbox, now_ns);
    state_add(state, (int64_t)mailbox->arrived << 32 | mailbox->early_count);
    for (uint32_t i = 0; i < mailbox->early_count; i++) {
        state_add(state, mailbox->early[i].ready_ns - now_ns);
        state_add(state, mailbox->early[i].arrival_ns - now_ns);
    }
}
