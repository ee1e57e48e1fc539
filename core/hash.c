#include "core/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/random.h"

static uint64_t absorb(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9fb21c651e98df25u;
    return state ^ (state >> 29);
}

uint64_t sr_hash(uint64_t seed, const void *bytes, size_t size) {
    const unsigned char *next = bytes;
    uint64_t state = sr_random_key(seed, size), word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        state = absorb(state, word);
    }
    word = 0;
    for (size_t i = 0; i < size; i++)
        word |= (uint64_t)next[i] << (8 * i);
    return sr_random_key(state, word);
}

sr_fingerprint sr_hash_spell(uint64_t hash) {
    sr_fingerprint spelled;
    snprintf(spelled.text, sizeof spelled.text, "%016" PRIx64, hash);
    return spelled;
}
