#include "engine/rank_state.h"

#include "engine/stream.h"

uint32_t rank_transfers_in_flight(const Rank *rank)
{
    uint32_t count = 0;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1)
        count += rank->streams[lowest_stream(left)].pending;
    return count;
}

void rank_describe_transfers(const Rank *rank, int64_t now_ns, State *state)
{
    state_add(state, rank->busy_streams);
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        const Stream *stream = &rank->streams[lowest_stream(left)];
        StateWord *word = state_extend(state, 3 + 2 * (size_t)stream->pending);
        word++->number = 2 * (int64_t)stream->pending + stream->holds_link;
        word++->number = stream->began_ns - now_ns;
        word++->number = stream->due_ns == NEVER_NS ? NEVER_NS : stream->due_ns - now_ns;
        for (uint32_t i = 0; i < stream->pending; i++) {
            Transfer transfer = stream->ring[(stream->finished + i) & (stream->capacity - 1)];
            *word++ = state_word_of(transfer.op);
            word++->number = transfer.queued_ns - now_ns;
        }
    }
}

void rank_drop_transfers(Rank *rank)
{
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        rank->streams[lowest_stream(left)].pending = 0;
        rank->streams[lowest_stream(left)].holds_link = false;
    }
    for (size_t i = 0; i < ENGINE_LINKS; i++)
        rank->link_users[i] = 0;
    rank->busy_streams = rank->slowing_streams = rank->shared_transfers = 0;
}

void rank_restore_transfers(Rank *rank, const StateWord *words)
{
    rank_drop_transfers(rank);
    rank->busy_streams = (uint32_t)words++->number;
    for (uint32_t left = rank->busy_streams; left; left &= left - 1) {
        Stream *stream = &rank->streams[lowest_stream(left)];
        uint32_t pending = (uint32_t)(words->number >> 1);
        stream->holds_link = words++->number & 1;
        stream->began_ns = rank->now_ns + words++->number;
        stream->due_ns = rank->now_ns + words++->number;
        for (; pending > 0; pending--, words += 2) {
            push(stream, (Transfer){words[0].op, rank->now_ns + words[1].number});
            rank->shared_transfers += transfer_is_shared(words[0].op);
        }
        if (!stream->holds_link)
            continue;
        const Op *head = head_of(stream)->op;
        rank->link_users[head->link]++;
        rank->slowing_streams |= (uint32_t)slows_compute(rank, head) << head->stream;
    }
}

/* What is left out follows from the rest, or is set anew before it is next read. */
void rank_describe(const Rank *rank, int64_t now_ns, State *state)
{
    state_add(state, rank->state);
    state_add(state, rank->now_ns - now_ns);
    if (rank->state != RANK_READY && rank->state != RANK_SKIPPING) {
        state_add_op(state, rank->op);
        state_add(state, rank->since_ns - now_ns);
    }
    if (rank->state == RANK_COMPUTING || rank->state == RANK_SKIPPING)
        state_add(state, rank->due_ns - now_ns);
    if (rank->state == RANK_COMPUTING) {
        state_add(state, rank->paced_ns - now_ns);
        state_add(state, rank->left_ns);
    }
    rank_describe_transfers(rank, now_ns, state);
}
