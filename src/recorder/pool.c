#include "recorder/pool.h"

#include "recorder/system.h"

/*
 * A slot's state is one word, so that one compare-and-swap decides who owns it. While a thread
 * reads or updates an open call it holds a pin. Only a call without pins can be closed, and whoever
 * takes the last pin from a complete call closes it.
 */
#define ENDED UINT64_C(1)
#define STARTED (UINT64_C(1) << 9)
#define PIN (UINT64_C(1) << 18)
#define COUNTER_MOST UINT64_C(511)
#define IS_OPEN (UINT64_C(1) << 27)
#define IS_OWNED (UINT64_C(1) << 28) /* one thread is filling or emptying it */
#define IS_SPOILT (UINT64_C(1) << 29)
#define COUNTS_STARTS (UINT64_C(1) << 30)
#define GENERATION (UINT64_C(1) << 32)

enum { INDEX_SHIFT = 2, GENERATION_SHIFT = 16, MOST_PROBES = 8 };
_Static_assert(POOL_CALLS << INDEX_SHIFT <= 1 << GENERATION_SHIFT, "an index fits in a handle");

static uint64_t count_of(uint64_t state, uint64_t counter)
{
    return state / counter & COUNTER_MOST;
}

static CallHandle handle_of(uint64_t state, size_t index)
{
    return (CallHandle)((state / GENERATION + 1) << GENERATION_SHIFT | index << INDEX_SHIFT);
}

static size_t index_of(CallHandle handle)
{
    return (handle >> INDEX_SHIFT) % POOL_CALLS;
}

static bool names_open_call(CallHandle handle, uint64_t state)
{
    return state & IS_OPEN && handle_of(state, index_of(handle)) == handle;
}

static bool own(Slot *slot, uint64_t state)
{
    return count_of(state, PIN) == 0 &&
           atomic_compare_exchange_strong(&slot->state, &state, (state & ~IS_OPEN) | IS_OWNED);
}

static Call copy_call(const Slot *slot)
{
    Call call = slot->call;
    call.times = (CallTimes){slot->start_ticks, slot->end_ticks, slot->seen_ticks, slot->seen_ns};
    return call;
}

static CallStatus status_of(const Call *call, uint64_t state, Closing closing)
{
    uint64_t ended = count_of(state, ENDED);
    uint64_t expected = call->channels ? call->channels : count_of(state, STARTED);
    if (ended > 0 && ended >= expected)
        return state & IS_SPOILT ? STATUS_PARTIAL : STATUS_WHOLE;
    if (closing == CLOSE_AS_UNFINISHED)
        return STATUS_UNFINISHED;
    return count_of(state, STARTED) > 0 ? STATUS_PARTIAL : STATUS_UNTIMED;
}

/* The caller owns the slot. */
static void move_to_ring(Pool *pool, const Slot *slot, uint64_t state, Closing closing)
{
    Call call = copy_call(slot);
    call.status = status_of(&call, state, closing);
    if (closing == CLOSE_AS_OVER || call.status == STATUS_WHOLE) {
        raise_to(&call.comm->last_ended_group, call.group);
        if (call.tally) {
            raise_to(&call.tally->started, call.sequence + 1);
            raise_to(&call.tally->ended, call.sequence + 1);
        }
    }
    ring_add(&pool->ended, &call);
    call.comm->open_calls--;
}

bool pool_close(Pool *pool, size_t index, uint64_t version, Closing closing)
{
    Slot *slot = &pool->slots[index];
    if (!own(slot, version))
        return false;
    move_to_ring(pool, slot, version, closing);
    atomic_store_explicit(&slot->state, version / GENERATION * GENERATION, memory_order_release);
    return true;
}

static CallHandle fill(Pool *pool, size_t index, uint64_t old_state, const Call *call)
{
    Slot *slot = &pool->slots[index];
    slot->call = *call;
    atomic_store_explicit(&slot->start_ticks, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->end_ticks, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->seen_ticks, 0, memory_order_relaxed);
    atomic_store_explicit(&slot->seen_ns, 0, memory_order_relaxed);
    call->comm->open_calls++;
    uint64_t state = (old_state / GENERATION + 1) * GENERATION | IS_OPEN;
    state |= call->channels ? 0 : COUNTS_STARTS;
    atomic_store_explicit(&slot->state, state, memory_order_release);
    return handle_of(state, index);
}

CallHandle pool_open(Pool *pool, const Call *call)
{
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        size_t index = pool->next++ % POOL_CALLS;
        Slot *slot = &pool->slots[index];
        uint64_t state = slot->state;
        /* One that is running may be the call that a job hangs in. */
        if (state & IS_OWNED || count_of(state, STARTED) > 0 || !own(slot, state))
            continue;
        if (state & IS_OPEN) {
            pool->evicted++;
            move_to_ring(pool, slot, state, CLOSE_AS_UNREPORTED);
        }
        return fill(pool, index, state, call);
    }
    pool->evicted++;
    ring_add(&pool->ended, call);
    return 0;
}

/* Adds a pin, and one to `counter` unless that is 0. The new state, or 0 if the call is gone. */
static uint64_t pin(Slot *slot, CallHandle handle, uint64_t counter)
{
    uint64_t state = slot->state;
    while (names_open_call(handle, state) && count_of(state, PIN) < COUNTER_MOST &&
           (!counter || count_of(state, counter) < COUNTER_MOST))
        if (atomic_compare_exchange_weak(&slot->state, &state, state + PIN + counter))
            return state + PIN + counter;
    return 0;
}

static void unpin(Pool *pool, size_t index)
{
    Slot *slot = &pool->slots[index];
    uint64_t channels = slot->call.channels;
    uint64_t state = atomic_fetch_sub(&slot->state, PIN) - PIN;
    if (channels > 0 && count_of(state, ENDED) >= channels)
        pool_close(pool, index, state, CLOSE_AS_OVER);
}

static void spoil(Pool *pool, Slot *slot)
{
    slot->state |= IS_SPOILT;
    pool->stray_reports++;
}

bool pool_start_channel(Pool *pool, CallHandle handle, uint64_t ticks)
{
    Slot *slot = &pool->slots[index_of(handle)];
    uint64_t state = slot->state;
    uint64_t earliest = slot->start_ticks;
    /* Most channels bring no news. */
    if (names_open_call(handle, state) && !(state & COUNTS_STARTS) && earliest && earliest <= ticks)
        return true;
    state = pin(slot, handle, STARTED);
    if (!state) {
        pool->stray_reports++;
        return false;
    }
    if (count_of(state, STARTED) == 1) {
        atomic_store_explicit(&slot->seen_ticks, ticks, memory_order_relaxed);
        atomic_store_explicit(&slot->seen_ns, system_now_ns(), memory_order_release);
        if (slot->call.tally)
            raise_to(&slot->call.tally->started, slot->call.sequence + 1);
    }
    if (ticks == 0)
        spoil(pool, slot);
    earliest = slot->start_ticks;
    while (ticks > 0 && (earliest == 0 || ticks < earliest) &&
           !atomic_compare_exchange_weak(&slot->start_ticks, &earliest, ticks))
        continue;
    unpin(pool, index_of(handle));
    return true;
}

void pool_end_channel(Pool *pool, CallHandle handle, uint64_t ticks)
{
    Slot *slot = &pool->slots[index_of(handle)];
    if (!pin(slot, handle, ENDED)) {
        pool->stray_reports++;
        return;
    }
    if (ticks == 0 || ticks < slot->start_ticks)
        spoil(pool, slot);
    else
        raise_to(&slot->end_ticks, ticks);
    unpin(pool, index_of(handle));
}

bool pool_look(Pool *pool, size_t index, OpenCall *open)
{
    Slot *slot = &pool->slots[index];
    uint64_t state = pin(slot, handle_of(slot->state, index), 0);
    if (!state)
        return false;
    uint64_t started = count_of(state, STARTED);
    open->call = copy_call(slot);
    open->call.status = started > 0 ? STATUS_RUNNING : STATUS_QUEUED;
    open->call.times.end_ticks = 0;
    open->version = state & ~(COUNTER_MOST * PIN);
    open->may_be_complete =
        state & COUNTS_STARTS && started > 0 && count_of(state, ENDED) >= started;
    unpin(pool, index);
    return true;
}
