/* As much of cuBLAS as kernels/cuda uses; see cuda_runtime.h beside this file. */
#ifndef SEQREC_TESTS_CUDA_SHIM_CUBLAS_V2_H
#define SEQREC_TESTS_CUDA_SHIM_CUBLAS_V2_H

#include "cuda_runtime.h"

using cublasHandle_t = struct cublasContext *;

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS,
    CUBLAS_STATUS_ALLOC_FAILED,
    CUBLAS_STATUS_INVALID_VALUE,
    CUBLAS_STATUS_INTERNAL_ERROR,
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
enum cudaDataType { CUDA_R_32F };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32 };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };

const char *cublasGetStatusString(cublasStatus_t status);
SHIM_CHECKED cublasStatus_t cublasCreate(cublasHandle_t *handle);
SHIM_CHECKED cublasStatus_t cublasDestroy(cublasHandle_t handle);
SHIM_CHECKED cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
SHIM_CHECKED cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *memory, size_t bytes);
SHIM_CHECKED cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_op,
                                         cublasOperation_t b_op, int m, int n, int k,
                                         const void *alpha, const void *a, cudaDataType a_type,
                                         int lda, const void *b, cudaDataType b_type, int ldb,
                                         const void *beta, void *c, cudaDataType c_type, int ldc,
                                         cublasComputeType_t compute, cublasGemmAlgo_t algorithm);

#endif
