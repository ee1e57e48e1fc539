/* The tuned CPU back end. docs/cpu.md describes its threads and instruction sets. */
#ifndef SEQREC_KERNELS_CPU_CPU_H
#define SEQREC_KERNELS_CPU_CPU_H

#include "kernels/backend.h"

/* The name of the `index`th instruction set that this processor runs, fastest first, or NULL. */
const char *sr_cpu_isa(int index);

/* Fills `backend` for the instruction set named `wanted`, or for the fastest if that is NULL or
 * empty, and sets `*isa` to its name. One that this processor does not run is a usage error. */
sr_status sr_cpu_backend(sr_backend *backend, const char **isa, const char *wanted,
                         sr_error *error);

#endif
