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
    uint32_t first;   /* of the rest, in `early` */
    uint32_t end;
    uint32_t capacity;
    Message *early;
} Mailbox;

static inline bool mailbox_has_early(const Mailbox *mailbox)
{
    return mailbox->first < mailbox->end;
}

static inline Message mailbox_take_early(Mailbox *mailbox)
{
    return mailbox->early[mailbox->first++];
}

static inline void mailbox_catch_up(Mailbox *mailbox, int64_t now_ns)
{
    for (; mailbox_has_early(mailbox) && mailbox->early[mailbox->first].arrival_ns <= now_ns;
         mailbox->first++)
        mailbox->arrived++;
}

static inline void mailbox_make_room(Mailbox *mailbox)
{
    uint32_t count = mailbox->end - mailbox->first;
    if (count > 0)
        memmove(mailbox->early, mailbox->early + mailbox->first, count * sizeof(Message));
    mailbox->first = 0;
    mailbox->end = count;
    if (2 * count < mailbox->capacity)
        return;
    mailbox->capacity = 2 * mailbox->capacity + 2;
    mailbox->early = g_renew(Message, mailbox->early, mailbox->capacity);
}

static inline void mailbox_post(Mailbox *mailbox, Message message, int64_t now_ns)
{
    if (mailbox->end == mailbox->capacity)
        mailbox_make_room(mailbox);
    mailbox->early[mailbox->end++] = message;
    mailbox_catch_up(mailbox, now_ns);
}

static inline void mailbox_describe(Mailbox *mailbox, int64_t now_ns, State *state)
{
    mailbox_catch_up(mailbox, now_ns);
    state_add(state, (int64_t)mailbox->arrived << 32 | (mailbox->end - mailbox->first));
    for (uint32_t i = mailbox->first; i < mailbox->end; i++) {
        state_add(state, mailbox->early[i].ready_ns - now_ns);
        state_add(state, mailbox->early[i].arrival_ns - now_ns);
    }
}
