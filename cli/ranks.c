/* What a command does differently as one of an MPI job's ranks. */
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"

sr_status sr_call_join(sr_call *call, sr_cluster *cluster, sr_error *error) {
    SR_TRY(sr_cluster_join(cluster, call->launch, error));
    call->cluster = cluster;
    if (!sr_cluster_leads(cluster)) {
        call->reporter->message = NULL;
        call->reporter->progress = NULL;
        if (!freopen("/dev/null", "w", stdout))
            return SR_FAIL(error, "cannot open /dev/null");
    }
    return sr_cluster_compare(
        cluster, json_pack("{ss ss}", "version", SEQREC_VERSION, "command", call->command->name),
        error);
}

void sr_call_place(const sr_call *call, sr_device_settings *device) {
    const sr_cluster *cluster = call->cluster;
    device->seat = cluster ? cluster->seat : 0;
    if (!cluster || device->threads != SR_UNSET || getenv("OMP_NUM_THREADS"))
        return;
    device->threads = sr_max(omp_get_num_procs() / cluster->rivals, 1);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (call->launch.bound && cluster->processors < online)
        sr_report_note(call->reporter,
                       "the ranks on %s are bound to %d of its %ld processors; mpirun --bind-to "
                       "none gives them all",
                       cluster->host, cluster->processors, online);
}
