#include "cluster/launch.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/module.h"

#define RUN_APART "SEQREC_ALONE=1 lets each process work by itself"

/* mpirun comes first, since inside a Slurm job it starts its own helpers through srun. In the shell
 * of `srun -n N --pty`, srun's variables count N tasks, but the others run no command of ours. */
static const struct {
    const char *rank, *size, *unless;
} LAUNCHERS[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL},
                 {"PMI_RANK", "PMI_SIZE", "SLURM_PTY_PORT"},
                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_PTY_PORT"}};

static int number_in(const char *variable) {
    const char *text = variable ? getenv(variable) : NULL;
    return text ? (int)strtol(text, NULL, 10) : 0;
}

sr_launch sr_launch_detect(void) {
    for (int64_t i = 0; i < SR_COUNT(LAUNCHERS) && !number_in("SEQREC_ALONE"); i++)
        if (number_in(LAUNCHERS[i].size) > 0 && !number_in(LAUNCHERS[i].unless))
            return (sr_launch){number_in(LAUNCHERS[i].rank), number_in(LAUNCHERS[i].size),
                               number_in("OMPI_MCA_orte_bound_at_launch") != 0};
    return (sr_launch){.size = 1};
}

static sr_status load(const sr_transport **transport, sr_error *error) {
    sr_module_path path;
    if (!sr_module_find(&path, SR_TRANSPORT_FILE))
        return SR_FAIL(error, "this build has no MPI (" SR_TRANSPORT_FILE
                              "); install Open MPI with its headers and build again");
    /* Open MPI's own plug-ins look for its symbols among the global ones. */
    void *library = dlopen(path.text, RTLD_NOW | RTLD_GLOBAL);
    *transport = library ? dlsym(library, SR_TRANSPORT_SYMBOL) : NULL;
    if (!*transport)
        return SR_FAIL(error, "MPI cannot be loaded: %s", dlerror());
    if (strcmp((*transport)->version, SEQREC_VERSION) != 0)
        return SR_FAIL(error, "%s belongs to another build of seqrec; build it again", path.text);
    return SR_OK;
}

typedef struct whereabouts {
    char host[SR_HOST_SIZE];
    cpu_set_t processors;
} whereabouts;

/* `all` is [size], and zeroed. */
static void meet_neighbours(sr_cluster *cluster, whereabouts *all) {
    whereabouts *own = &all[cluster->rank];
    gethostname(own->host, sizeof own->host - 1);
    sched_getaffinity(0, sizeof own->processors, &own->processors);
    cluster->transport->reduce(all, cluster->size * (int64_t)sizeof *all, SR_MERGE_BYTES);
    memcpy(cluster->host, own->host, sizeof own->host);
    cpu_set_t used = own->processors, common;
    for (int rank = 0; rank < cluster->size; rank++) {
        if (strcmp(all[rank].host, own->host) != 0)
            continue;
        CPU_AND(&common, &all[rank].processors, &own->processors);
        CPU_OR(&used, &used, &all[rank].processors);
        cluster->seat += rank < cluster->rank;
        cluster->neighbours++;
        cluster->rivals += rank == cluster->rank || CPU_COUNT(&common) > 0;
    }
    cluster->processors = CPU_COUNT(&used);
}

sr_status sr_cluster_join(sr_cluster *cluster, sr_launch launch, sr_error *error) {
    *cluster = (sr_cluster){0};
    if (load(&cluster->transport, error) != SR_OK)
        return SR_FAIL(error, "started as rank %d of %d, but %s. " RUN_APART, launch.rank,
                       launch.size, error->message);
    cluster->transport->start(&cluster->rank, &cluster->size);
    if (cluster->size != launch.size) {
        sr_cluster_leave(cluster);
        return SR_FAIL(error,
                       "started as rank %d of %d, but MPI finds %d; use the mpirun of the MPI that "
                       "seqrec was built with, or srun --mpi=pmix. " RUN_APART,
                       launch.rank, launch.size, cluster->size);
    }
    whereabouts *all = sr_allocate(cluster->size, sizeof *all);
    if (!all)
        return SR_NO_MEMORY(error); /* The launcher ends a job whose rank exits without leaving. */
    meet_neighbours(cluster, all);
    free(all);
    return SR_OK;
}

void sr_cluster_leave(sr_cluster *cluster) {
    cluster->transport->finish();
}
