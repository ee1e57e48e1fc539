/* A loaded model that answers requests, from any number of threads at once. Each request is scored
 * on its caller's thread alone, on the CPU. */
#ifndef SEQREC_SERVE_RECOMMENDER_H
#define SEQREC_SERVE_RECOMMENDER_H

#include <pthread.h>
#include <stdatomic.h>

#include "serve/catalogue.h"
#include "serve/request.h"

typedef struct sr_recommender {
    sr_model *model;
    char version[17]; /* The model file's checksum, in hexadecimal. */
    sr_protocol protocol;
    atomic_bool warned; /* Of seen items. */
    sr_catalogue *own;  /* The model file's. */

    /* Of the database that it follows, or was last asked about. */
    pthread_rwlock_t lock;
    sr_catalogue *followed;
    const char *database;
    uint64_t followed_version;
} sr_recommender;

/* At most `threads` requests are scored at once, and the others wait; 0 or less is one for each
 * processor. */
sr_status sr_recommender_load(sr_recommender **recommender, const char *path, int64_t threads,
                              sr_error *error);

void sr_recommender_free(sr_recommender *recommender);

/* `store` holds the request's user, and may be NULL. The reply is a new object:
 *   {"id", "items": [{"item", "score", "title"?}], "source": "model", "trending" or "popular",
 *    "unknown_items": [], "unknown_tags"?: [], "model", "model_version",
 *    "popularity_penalty": the one applied}
 * Under "explain" each item has "reasons": [{"signal", "lift", "item"?, "title"?}], and the reply
 * has "history": the events that the model read, each as
 *   {"item", "title"?, and with BFT "initial_precision", "precision", "gain"}
 * A request that this model cannot answer is a usage error. Of those that sr_question_warn
 * objects to, the first whose reporter takes messages gets the warning. */
sr_status sr_recommend(json_t **reply, sr_recommender *recommender, const sr_request *request,
                       sr_store *store, const sr_reporter *reporter, sr_error *error);

/* The same for a recommender that follows no database, from that one as it is now, or if that is
 * NULL from the model file alone. */
sr_status sr_recommend_once(json_t **reply, sr_recommender *recommender, const sr_request *request,
                            const char *database, const sr_reporter *reporter, sr_error *error);

/* Replies {"items": [{"item", "title"?, "tags", "available"}]}: the item with that id, and then the
 * most popular of those whose titles hold each word of the text. */
sr_status sr_recommender_search(json_t **reply, sr_recommender *recommender, const char *text,
                                int64_t k, sr_error *error);

/* Returns a new object, or NULL:
 *   {"model", "reranked", "model_version", "items", "logged_items", "needs_times", "needs_now",
 *    and the defaults "popularity_penalty" and "catalogue"} */
json_t *sr_recommender_describe(sr_recommender *recommender, sr_rank_settings defaults);

#endif
