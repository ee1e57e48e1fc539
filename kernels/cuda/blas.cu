/* Matrix products by cuBLAS, which is where the tensor cores are used. */
#include <cublas_v2.h>

#include "kernels/cuda/gpu.cuh"

/* With a workspace of our own, cuBLAS allocates nothing inside a recorded step. */
constexpr int64_t WORKSPACE_BYTES = 32 << 20;

static bool check_blas(gpu *g, cublasStatus_t status, const char *doing) {
    if (status == CUBLAS_STATUS_ALLOC_FAILED)
        return check(g, cudaErrorMemoryAllocation, doing);
    if (status != CUBLAS_STATUS_SUCCESS && !g->failed) {
        g->failed = true;
        sr_error_set(&g->failure, "cuBLAS failed while %s: %s", doing,
                     cublasGetStatusString(status));
    }
    return !g->failed;
}

void open_blas(gpu *g) {
    const char *doing = "opening cuBLAS";
    g->blas_workspace = allocate(g, WORKSPACE_BYTES);
    /* Setting the stream forgets the workspace, so the stream comes first. */
    if (check(g, g->blas_workspace ? cudaSuccess : cudaErrorMemoryAllocation, doing) &&
        check_blas(g, cublasCreate(&g->blas), doing) &&
        check_blas(g, cublasSetStream(g->blas, g->stream), doing))
        check_blas(g, cublasSetWorkspace(g->blas, g->blas_workspace, WORKSPACE_BYTES), doing);
}

void close_blas(gpu *g) {
    if (g->blas)
        check_blas(g, cublasDestroy(g->blas), "closing cuBLAS");
    release(g, g->blas_workspace);
}

/* A tensor of one row may have any stride, and cuBLAS wants at least its width. */
static int leading(const tensor &x) {
    return static_cast<int>(sr_max(x.stride, x.cols));
}

/* cuBLAS sees each row-major matrix transposed, so it is asked for c^T = b^T a^T. */
void multiply(gpu *g, tensor c, product mode, factor a, factor b, arithmetic precision) {
    int inner = a.transposed ? a.matrix.rows : a.matrix.cols;
    if (g->failed || c.rows == 0 || inner == 0)
        return;
    float one = 1, kept = mode == product::add ? 1 : 0;
    bool tf32 = g->tf32 && precision == arithmetic::training;
    check_blas(g,
               cublasGemmEx(g->blas, b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                            a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, c.cols, c.rows, inner, &one,
                            b.matrix.data, CUDA_R_32F, leading(b.matrix), a.matrix.data, CUDA_R_32F,
                            leading(a.matrix), &kept, c.data, CUDA_R_32F, leading(c),
                            tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
                            CUBLAS_GEMM_DEFAULT),
               "multiplying matrices");
}
