#include "ingest/resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/file.h"
#include "core/hash.h"
#include "ingest/fetch.h"

static bool opens(const char *database) {
    sr_store *store;
    sr_error ignored;
    sr_status status = sr_store_open(&store, database, SR_STORE_READ, &ignored);
    sr_store_close(store);
    return status == SR_OK;
}

static sr_status hash_file(uint64_t *hash, const char *path, sr_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return SR_FAIL(error, "cannot read %s: %s", path, strerror(errno));
    char block[1 << 16];
    *hash = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        *hash = sr_hash(*hash, block, size);
    sr_status status = ferror(file) ? SR_FAIL(error, "cannot read %s", path) : SR_OK;
    fclose(file);
    return status;
}

static sr_status keep(char **database, int length, sr_error *error) {
    if (length >= 0)
        return SR_OK;
    *database = NULL;
    return SR_NO_MEMORY(error);
}

static sr_status resolve_log(char **database, const char *log, const char *folder,
                             const sr_reporter *reporter, sr_error *error) {
    char name[128];
    uint64_t hash;
    sr_name_from_path(name, sizeof name, log);
    SR_TRY(hash_file(&hash, log, error));
    SR_TRY(keep(database,
                asprintf(database, "%s/%s-%016llx.db", folder, name, (unsigned long long)hash),
                error));
    if (opens(*database))
        return SR_OK;
    SR_TRY(sr_directory_create(folder, error));
    sr_ingest_settings settings = {.replace = true};
    sr_ingest_result result;
    sr_status status = sr_ingest(&result, *database, &log, 1, &settings, reporter, error);
    if (status == SR_FAILED && strstr(error->message, "--"))
        return SR_FAIL(error,
                       "%s; such flags go to `seqrec ingest`, whose database you can name here",
                       error->message);
    return status;
}

static sr_status resolve_name(char **database, const char *name, const char *folder,
                              const sr_reporter *reporter, sr_error *error) {
    SR_TRY(keep(database, asprintf(database, "%s/%s.db", folder, name), error));
    if (opens(*database))
        return SR_OK;
    SR_TRY(sr_directory_create(folder, error));
    sr_fetch_settings settings;
    sr_settings_reset(sr_fetch_table, &settings);
    settings.replace = true;
    sr_ingest_result result;
    return sr_fetch(&result, name, *database, &settings, reporter, error);
}

static sr_status resolve(char **database, const char *argument, const char *folder,
                         const sr_reporter *reporter, sr_error *error) {
    struct stat file;
    sr_public_dataset dataset;
    if (sr_store_recognise(argument))
        return keep(database, asprintf(database, "%s", argument), error);
    /* A folder named ml-1m does not hide the dataset. */
    if (stat(argument, &file) == 0 && S_ISREG(file.st_mode))
        return resolve_log(database, argument, folder, reporter, error);
    if (sr_public_dataset_find(&dataset, argument))
        return resolve_name(database, argument, folder, reporter, error);
    return SR_FAIL(error, "%s is neither a file nor a dataset that `seqrec fetch --list` shows",
                   argument);
}

sr_status sr_resolve_dataset(char **database, const char *argument, const char *folder,
                             const sr_reporter *reporter, sr_error *error) {
    *database = NULL;
    sr_status status = resolve(database, argument, folder, reporter, error);
    if (status != SR_OK) {
        free(*database);
        *database = NULL;
    }
    return status;
}
