#include "serve/recommender.h"

#include <string.h>

#include "core/hash.h"
#include "rerank/reranker.h"
#include "serve/answer.h"
#include "serve/search.h"
#include "serve/stored_catalogue.h"

static sr_status load(sr_recommender *made, const char *path, int64_t threads, sr_error *error) {
    /* By default, a steady stream of requests would keep a change waiting for ever. */
    made->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    SR_TRY(sr_model_load(&made->model, path, error));
    SR_TRY(sr_protocol_from_record(&made->protocol, made->model->record, error));
    memcpy(made->version, sr_hash_spell(made->model->checksum).text, sizeof made->version);
    return sr_catalogue_create(&made->own, made->model, NULL, threads, error);
}

sr_status sr_recommender_load(sr_recommender **recommender, const char *path, int64_t threads,
                              sr_error *error) {
    *recommender = sr_allocate(1, sizeof **recommender);
    sr_status status =
        *recommender ? load(*recommender, path, threads, error) : SR_NO_MEMORY(error);
    if (status != SR_OK) {
        sr_recommender_free(*recommender);
        *recommender = NULL;
    }
    return status;
}

void sr_recommender_free(sr_recommender *recommender) {
    if (!recommender)
        return;
    sr_catalogue_free(recommender->followed);
    sr_catalogue_free(recommender->own);
    sr_model_free(recommender->model);
    free(recommender);
}

/* Takes the lock, for reading. */
static const sr_catalogue *hold(sr_recommender *recommender) {
    pthread_rwlock_rdlock(&recommender->lock);
    return recommender->followed ? recommender->followed : recommender->own;
}

static sr_status load_user(sr_log *log, const sr_recommender *recommender, sr_store *store,
                           const char *user, sr_error *error) {
    if (!store)
        return SR_MISUSE(error, "`user` needs a database, and none was given with --data; give "
                                "`history` instead");
    SR_TRY(sr_store_load_user(log, store, user, error));
    return sr_protocol_arrange(log, &recommender->protocol, error);
}

static sr_status answer(json_t **reply, sr_recommender *recommender, const sr_catalogue *catalogue,
                        const sr_request *request, sr_log *log, const sr_reporter *reporter,
                        sr_error *error) {
    sr_question question;
    sr_status status = sr_question_create(&question, catalogue, recommender->protocol.seen, request,
                                          request->user ? log : NULL, error);
    if (status == SR_OK)
        status =
            sr_answer(reply, &question, request->explain, &recommender->warned, reporter, error);
    sr_question_free(&question);
    return status;
}

/* The user is loaded before the lock is taken, for the store may keep it waiting. */
sr_status sr_recommend(json_t **reply, sr_recommender *recommender, const sr_request *request,
                       sr_store *store, const sr_reporter *reporter, sr_error *error) {
    *reply = NULL;
    sr_log log = {0};
    sr_status status =
        request->user ? load_user(&log, recommender, store, request->user, error) : SR_OK;
    if (status == SR_OK) {
        status = answer(reply, recommender, hold(recommender), request, &log, reporter, error);
        pthread_rwlock_unlock(&recommender->lock);
    }
    sr_log_free(&log);
    return status;
}

/* Returns with the lock held, even after a failure. */
static sr_status hold_version(sr_recommender *recommender, const char *database, uint64_t version,
                              sr_error *error) {
    pthread_rwlock_rdlock(&recommender->lock);
    if (recommender->followed && recommender->followed_version == version)
        return SR_OK;
    pthread_rwlock_unlock(&recommender->lock);
    pthread_rwlock_wrlock(&recommender->lock);
    if (recommender->followed && recommender->followed_version == version)
        return SR_OK;
    sr_catalogue_free(recommender->followed);
    recommender->followed_version = version;
    return sr_stored_catalogue_load(&recommender->followed, recommender->own,
                                    &recommender->protocol, database, error);
}

static sr_status answer_from(json_t **reply, sr_recommender *recommender, const sr_request *request,
                             sr_log *log, sr_store *store, const char *database,
                             const sr_reporter *reporter, sr_error *error) {
    uint64_t version;
    SR_TRY(sr_stored_catalogue_version(&version, recommender->model, store, database, error));
    if (request->user)
        SR_TRY(load_user(log, recommender, store, request->user, error));
    sr_status status = hold_version(recommender, database, version, error);
    if (status == SR_OK)
        status = answer(reply, recommender, recommender->followed, request, log, reporter, error);
    pthread_rwlock_unlock(&recommender->lock);
    return status;
}

sr_status sr_recommend_once(json_t **reply, sr_recommender *recommender, const sr_request *request,
                            const char *database, const sr_reporter *reporter, sr_error *error) {
    *reply = NULL;
    sr_log log = {0};
    if (!database)
        return answer(reply, recommender, recommender->own, request, &log, reporter, error);
    sr_store *store;
    SR_TRY(sr_store_open(&store, database, SR_STORE_READ, error));
    sr_status status =
        answer_from(reply, recommender, request, &log, store, database, reporter, error);
    sr_log_free(&log);
    sr_store_close(store);
    return status;
}

sr_status sr_recommender_search(json_t **reply, sr_recommender *recommender, const char *text,
                                int64_t k, sr_error *error) {
    sr_status status = sr_search(reply, hold(recommender), text, k, error);
    pthread_rwlock_unlock(&recommender->lock);
    return status;
}

json_t *sr_recommender_describe(sr_recommender *recommender, sr_rank_settings defaults) {
    const sr_model *model = hold(recommender)->model;
    defaults.catalogue = sr_catalogue_choose(model, defaults.catalogue);
    json_t *description = json_pack(
        "{ss sb ss sI sI sb sb}", "model", model->kind->name, "reranked", model->stage != NULL,
        "model_version", recommender->version, "items", (json_int_t)sr_model_item_count(model),
        "logged_items", (json_int_t)model->items.logged, "needs_times", model->reads_times,
        "needs_now", model->needs_next_time);
    pthread_rwlock_unlock(&recommender->lock);
    if (json_object_update_new(description,
                               sr_settings_to_json(sr_rank_settings_table, &defaults)) == 0)
        return description;
    json_decref(description);
    return NULL;
}
