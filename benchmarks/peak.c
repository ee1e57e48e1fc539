/* peak [THREADS]
 *
 * Prints the machine's measured FMA peak as {"isa", "threads", "gflops"}, for the instruction set
 * that training would use. SEQREC_ISA forces another. THREADS defaults to one a processor. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks/fma.h"
#include "kernels/cpu/cpu.h"

int main(int argc, char **argv) {
    char *rest = "";
    long threads = argc > 1 ? strtol(argv[1], &rest, 10) : omp_get_max_threads();
    if (argc > 2 || *rest || threads < 1 || threads > 1024) {
        fputs("usage: peak [THREADS], with 1 to 1024 threads\n", stderr);
        return SR_USAGE;
    }
    sr_backend backend;
    const char *isa;
    sr_error error;
    if (sr_cpu_backend(&backend, &isa, getenv("SEQREC_ISA"), &error) != SR_OK) {
        fprintf(stderr, "peak: %s\n", error.message);
        return SR_USAGE;
    }
    printf("{\"isa\": \"%s\", \"threads\": %ld, \"gflops\": %.1f}\n", isa, threads,
           fma_peak(isa, (int)threads, 100));
    return 0;
}
