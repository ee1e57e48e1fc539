/* The only file that calls MPI. */
#include <mpi.h>
#include <time.h>

#include "cluster/transport.h"
#include "core/memory.h"

/* MPI counts in ints, and may allocate as much again as a call sends. */
enum { PIECE = 1 << 24 };

static const double SPIN_SECONDS = 0.05;
static const struct timespec NAP = {.tv_nsec = 500000};

static void start(int *rank, int *size) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, rank);
    MPI_Comm_size(MPI_COMM_WORLD, size);
}

static void finish(void) {
    MPI_Finalize();
}

static void meet(int32_t *values, int count) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT32_T, MPI_MAX, MPI_COMM_WORLD, &request);
    double since = MPI_Wtime();
    for (int done = 0; !done; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE))
        if (MPI_Wtime() - since > SPIN_SECONDS)
            nanosleep(&NAP, NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void reduce(void *values, int64_t count, sr_reduction reduction) {
    const struct {
        MPI_Datatype type;
        MPI_Op operation;
        int64_t size;
    } kinds[] = {[SR_SUM_FLOATS] = {MPI_FLOAT, MPI_SUM, sizeof(float)},
                 [SR_MAX_INT32S] = {MPI_INT32_T, MPI_MAX, sizeof(int32_t)},
                 [SR_MERGE_BYTES] = {MPI_UINT8_T, MPI_BOR, 1}};
    for (int64_t done = 0; done < count; done += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * kinds[reduction].size,
                      (int)sr_min(PIECE, count - done), kinds[reduction].type,
                      kinds[reduction].operation, MPI_COMM_WORLD);
}

static void broadcast(void *bytes, int64_t size, int from) {
    for (int64_t done = 0; done < size; done += PIECE)
        MPI_Bcast((char *)bytes + done, (int)sr_min(PIECE, size - done), MPI_BYTE, from,
                  MPI_COMM_WORLD);
}

__attribute__((visibility("default")))
const sr_transport sr_mpi = {SEQREC_VERSION, start, finish, meet, reduce, broadcast};
