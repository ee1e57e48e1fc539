/* Hands out pieces of one block, which may be device memory: the arena never touches it. */
#ifndef SEQREC_CORE_ARENA_H
#define SEQREC_CORE_ARENA_H

#include "core/memory.h"

#define SR_ALIGNMENT 64

/* An arena with no base only measures: run the code once on it, allocate `used` bytes, and run the
 * same code again on an arena with that base. */
typedef struct sr_arena {
    char *base;
    int64_t used;
} sr_arena;

/* Returns room for `count` elements, SR_ALIGNMENT-aligned from the base; NULL while measuring. */
static inline void *sr_arena_take(sr_arena *arena, int64_t count, size_t size) {
    void *piece = arena->base ? arena->base + arena->used : NULL;
    arena->used += sr_round_up(count * (int64_t)size, SR_ALIGNMENT);
    return piece;
}

#endif
