/* Finds and loads the CUDA module. */
#ifndef SEQREC_KERNELS_CUDA_LOADER_H
#define SEQREC_KERNELS_CUDA_LOADER_H

#include "kernels/cuda/module.h"

/* SEQREC_CUDA_MODULE in the environment names a module in place of the one that sr_module_find
 * finds. The error says what is missing, and `*has_driver` whether the machine looks meant for CUDA
 * at all. Without a driver nothing is loaded. The module stays loaded until the process ends. */
sr_status sr_cuda_load(const sr_cuda_module **module, bool *has_driver, sr_error *error);

#endif
