/* What the CUDA back end exports. It is a module of its own, loaded only where there is a driver,
 * so that the command starts quickly and runs on machines without cuBLAS. */
#ifndef SEQREC_KERNELS_CUDA_MODULE_H
#define SEQREC_KERNELS_CUDA_MODULE_H

#include "kernels/backend.h"

#define SR_CUDA_MODULE_FILE "libseqrec-cuda.so"
#define SR_CUDA_MODULE_SYMBOL "sr_cuda"

/* Differs between builds that could not work together. */
#define SR_CUDA_MODULE_LAYOUT (sizeof(sr_op) * 65536 + sizeof(sr_backend))

typedef struct sr_cuda_module {
    const char *version;
    size_t layout;
    /* Opens the visible GPU of number `seat`, modulo their count, and spells its name. Only the
     * calling thread may use one other than the first. A failure leaves nothing to close. */
    sr_status (*open)(sr_backend *backend, void **state, char *name, size_t name_size, bool tf32,
                      int seat, sr_error *error);
} sr_cuda_module;

#endif
