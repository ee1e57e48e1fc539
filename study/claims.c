#include "study/claims.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/hash.h"
#include "study/folder.h"

static const char HALT[] = "halt";
static const double CHECK_SECONDS = 0.25;

static sr_phrase path_of(const sr_claims *claims, const char *name) {
    return sr_phrase_of("%s/%016llx", claims->folder.text,
                        (unsigned long long)sr_hash(0, name, strlen(name)));
}

sr_status sr_claims_open(sr_claims *claims, const char *directory, sr_error *error) {
    if (!claims->cluster)
        return SR_OK;
    sr_phrase folder = sr_phrase_of("%s/.claims-XXXXXX", directory);
    if (sr_cluster_leads(claims->cluster) && !mkdtemp(folder.text))
        return SR_FAIL(error, "cannot write in %s: %s", directory, strerror(errno));
    sr_status status = sr_cluster_broadcast(claims->cluster, &folder, sizeof folder, error);
    claims->folder = folder;
    if (status == SR_OK && access(folder.text, W_OK) != 0)
        return SR_FAIL(error,
                       "%s is not the folder that rank 0 sees; put -o on a shared file system",
                       directory);
    return status;
}

sr_status sr_claims_take(bool *taken, const sr_claims *claims, const char *name, sr_error *error) {
    *taken = true;
    if (!claims->cluster)
        return SR_OK;
    int file = open(path_of(claims, name).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    *taken = file >= 0;
    if (*taken)
        close(file);
    else if (errno != EEXIST)
        return SR_FAIL(error, "cannot write in %s: %s", claims->folder.text, strerror(errno));
    return SR_OK;
}

sr_status sr_claims_meet(sr_claims *claims, sr_status status, sr_error *error) {
    if (claims->stopped)
        return SR_STOP(error, "stopped");
    if (status != SR_OK && claims->folder.text[0]) {
        bool first;
        sr_error unheard; /* The others then go on until they come to meet. */
        sr_claims_take(&first, claims, HALT, &unheard);
    }
    status = sr_cluster_agree(claims->cluster, status, error);
    claims->stopped = status == SR_STOPPED;
    return status;
}

void sr_claims_close(sr_claims *claims) {
    if (!claims->folder.text[0] || !sr_cluster_leads(claims->cluster))
        return;
    sr_strings files = {0};
    sr_error unlisted; /* Claims that stay do no harm: each job has its own. */
    sr_folder_list(&files, claims->folder.text, "*", &unlisted);
    for (int64_t i = 0; i < files.count; i++)
        unlink(sr_strings_at(&files, i));
    sr_strings_free(&files);
    rmdir(claims->folder.text);
}

static void pass_message(void *context, sr_message_kind kind, const char *text) {
    const sr_claims *claims = context;
    (kind == SR_NOTE ? sr_report_note : sr_report_warning)(claims->outer, "rank %d: %s",
                                                           claims->cluster->rank, text);
}

static void pass_progress(void *context, double fraction, const char *text) {
    const sr_claims *claims = context;
    sr_report_progress(claims->outer, fraction, "rank %d: %s", claims->cluster->rank, text);
}

static bool pass_stop(void *context) {
    sr_claims *claims = context;
    double now = sr_clock_seconds();
    if (!claims->halted && now - claims->checked >= CHECK_SECONDS) {
        claims->halted = access(path_of(claims, HALT).text, F_OK) == 0;
        claims->checked = now;
    }
    return claims->halted || sr_report_should_stop(claims->outer);
}

sr_reporter sr_claims_reporter(sr_claims *claims) {
    if (claims->cluster)
        return (sr_reporter){pass_message, pass_progress, pass_stop, claims};
    return claims->outer ? *claims->outer : (sr_reporter){0};
}
