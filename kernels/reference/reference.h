/* The reference back end: plain C that reads like the op contract, with sums in double precision.
 * Every other back end is tested against it. Any number of threads may use it at once. */
#ifndef SEQREC_KERNELS_REFERENCE_REFERENCE_H
#define SEQREC_KERNELS_REFERENCE_REFERENCE_H

#include "kernels/backend.h"

const sr_backend *sr_reference_backend(void);

#endif
