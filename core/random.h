/* Counter-based random numbers. A draw is a pure function of a key, and keys derive from keys, so
 * that every thread and device draws the same numbers in whatever order it works. */
#ifndef SEQREC_CORE_RANDOM_H
#define SEQREC_CORE_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define SR_ANYWHERE static inline __host__ __device__
#else
#define SR_ANYWHERE static inline
#endif

/* The `counter`th child of a key: 64 random bits, and a key in turn. Mixes as SplitMix64 does. */
SR_ANYWHERE uint64_t sr_random_key(uint64_t key, uint64_t counter) {
    uint64_t x = key * 0xd1342543de82ef95u + (counter + 1) * 0x9e3779b97f4a7c15u;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

/* Uniform in [0, 1). */
SR_ANYWHERE double sr_random_uniform(uint64_t key, uint64_t counter) {
    return (double)(sr_random_key(key, counter) >> 11) / 9007199254740992.0;
}

/* Uniform in [0, bound). */
SR_ANYWHERE int64_t sr_random_below(uint64_t key, uint64_t counter, int64_t bound) {
    return (int64_t)(sr_random_key(key, counter) % (uint64_t)bound);
}

/* Standard normal. */
SR_ANYWHERE double sr_random_normal(uint64_t key, uint64_t counter) {
    double radius = sqrt(-2 * log(1 - sr_random_uniform(key, 2 * counter)));
    return radius * cos(2 * M_PI * sr_random_uniform(key, 2 * counter + 1));
}

/* Dropout draws from a 32-bit hash, which SIMD lanes can compute. */
#define SR_DROPOUT_STEP 0x9e3779b9u
#define SR_DROPOUT_FIRST 0x7feb352du
#define SR_DROPOUT_SECOND 0x846ca68bu

SR_ANYWHERE uint32_t sr_dropout_mix(uint32_t x) {
    x = (x ^ (x >> 16)) * SR_DROPOUT_FIRST;
    return (x ^ (x >> 15)) * SR_DROPOUT_SECOND;
}

/* The key of one token's mask at one site of the model. */
SR_ANYWHERE uint32_t sr_dropout_row(uint32_t token_key, uint32_t site) {
    return sr_dropout_mix(token_key ^ sr_dropout_mix(site + 1));
}

/* The 24-bit draw below which a channel is dropped. */
SR_ANYWHERE uint32_t sr_dropout_threshold(float rate) {
    return (uint32_t)(rate * 16777216.0f);
}

/* What inverted dropout multiplies a channel by: 0 or 1 / (1 - rate). */
SR_ANYWHERE float sr_dropout_factor(uint32_t row, uint32_t channel, float rate) {
    uint32_t draw = sr_dropout_mix(row + channel * SR_DROPOUT_STEP) >> 8;
    return draw < sr_dropout_threshold(rate) ? 0.0f : 1 / (1 - rate);
}

#endif
