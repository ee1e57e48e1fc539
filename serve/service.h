/* What the server serves: a model that can be replaced while it answers, and a database. Any number
 * of threads may call these functions and those of updates.h, between opening and closing. One that
 * has waited for the request timeout returns SR_BUSY. */
#ifndef SEQREC_SERVE_SERVICE_H
#define SEQREC_SERVE_SERVICE_H

#include <pthread.h>

#include "serve/recommender.h"
#include "serve/stamps.h"
#include "serve/throttle.h"
#include "serve/upkeep.h"

typedef struct sr_service_settings {
    const char *data;
    bool read_only, log_served;
    int64_t served_days, served_queue;
    int64_t threads;
    double request_timeout;
    sr_request_rules rules; /* sr_rank_settings_table describes its scoring. */
} sr_service_settings;

extern const sr_setting sr_service_settings_table[];

/* Locks are taken in this order: a seat or the writer's turn, the model's lock, the queue's. */
typedef struct sr_service {
    const char *model_path;
    const sr_service_settings *settings;
    const sr_reporter *reporter;
    sr_metrics metrics;
    struct {
        sr_throttle failure, busy, future, dropped;
    } warned;
    bool has_times;           /* Of the database. */
    _Atomic double last_wait; /* No request waits past this time. */

    sr_pool *seats; /* One for each request that is being scored. */
    pthread_rwlock_t model_lock;
    sr_recommender *recommender; /* To replace it takes the writer's turn as well as that lock. */

    sr_writer writer;
    sr_stamps stamps; /* These go with the writer's turn. */
    sr_served_queue served;
    sr_upkeep *upkeep;
} sr_service;

/* The arguments must outlive the service, and `threads` must be decided. */
sr_status sr_service_open(sr_service **service, const char *model_path,
                          const sr_service_settings *settings, const sr_reporter *reporter,
                          sr_error *error);

/* Takes NULL. */
void sr_service_close(sr_service *service);

/* That of a request which starts now. */
sr_deadline sr_service_deadline(const sr_service *service);

/* Loads the model file again, with the database's items and trends. After a failure the old model
 * goes on serving. */
sr_status sr_service_reload(sr_service *service, sr_error *error);

/* Returns a new object, or NULL:
 *   {"model", "reranked", "model_version", "items", "logged_items", "needs_times", "needs_now",
 *    "has_database", "takes_changes", and the defaults "popularity_penalty" and "catalogue"} */
json_t *sr_service_describe(sr_service *service);

sr_status sr_service_recommend(json_t **reply, sr_service *service, const sr_request *request,
                               sr_error *error);

/* As sr_recommender_search. */
sr_status sr_service_search(json_t **reply, sr_service *service, const char *text, int64_t k,
                            sr_error *error);

/* As sr_store_count_clicks; NULL without a database, or if it does not answer in a moment. */
json_t *sr_service_count_clicks(sr_service *service);

#endif
