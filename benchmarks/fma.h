/* The rate of multiply-adds with nothing else to do: the bound on every kernel. */
#ifndef SEQREC_BENCHMARKS_FMA_H
#define SEQREC_BENCHMARKS_FMA_H

/* GFLOP/s of `threads` threads at once, in the best of `runs` runs of a few milliseconds. `isa` is
 * a name that sr_cpu_backend gave. */
double fma_peak(const char *isa, int threads, int runs);

#endif
