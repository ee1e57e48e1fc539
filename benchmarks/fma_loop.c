/* Compiled once for each instruction set. */
#include "kernels/cpu/simd/vector.h"

/* Enough independent chains to hide the latency, and few enough for the registers. */
enum { CHAINS = 12, ROUNDS = 2000000 };

/* Returns the floating-point operations that it did. */
double fma_loop(void) SR_PER_ISA(fma_loop);

double fma_loop(void) {
    volatile float opaque = 0.5f;
    vec factor = vec_all(opaque), chains[CHAINS];
    SR_UNROLLED
    for (int i = 0; i < CHAINS; i++)
        chains[i] = vec_all(opaque);
    for (int round = 0; round < ROUNDS; round++) {
        SR_UNROLLED
        for (int i = 0; i < CHAINS; i++)
            chains[i] = vec_fma(chains[i], factor, factor);
    }
    SR_UNROLLED
    for (int i = 0; i < CHAINS; i++)
        opaque += vec_sum(chains[i]);
    return 2.0 * LANES * CHAINS * ROUNDS;
}
