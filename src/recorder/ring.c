#include "recorder/ring.h"

static uint64_t empty_turn(uint64_t position)
{
    return 2 * (position / RING_CALLS);
}

void ring_add(Ring *ring, const Call *call)
{
    for (;;) {
        uint64_t position = ring->added;
        RingCell *cell = &ring->cells[position % RING_CALLS];
        if (cell->turn < empty_turn(position)) {
            ring->dropped++;
            return;
        }
        if (atomic_compare_exchange_weak(&ring->added, &position, position + 1)) {
            cell->call = *call;
            atomic_store_explicit(&cell->turn, empty_turn(position) + 1, memory_order_release);
            return;
        }
    }
}

bool ring_take(Ring *ring, Call *call)
{
    RingCell *cell = &ring->cells[ring->taken % RING_CALLS];
    if (cell->turn != empty_turn(ring->taken) + 1)
        return false;
    *call = cell->call;
    atomic_store_explicit(&cell->turn, empty_turn(ring->taken) + 2, memory_order_release);
    ring->taken++;
    return true;
}

uint64_t ring_length(const Ring *ring)
{
    return ring->added - ring->taken;
}
