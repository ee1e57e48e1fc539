#include "serve/pool.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

/* The things not lent are a stack, so the one that is still in cache goes out next. NULL stands for
 * one that has not been made yet. */
struct sr_pool {
    sr_pool_maker maker;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    int64_t idle_count;
    void *idle[];
};

sr_status sr_pool_create(sr_pool **pool, sr_pool_maker maker, int64_t limit, sr_error *error) {
    limit = limit > 0 ? limit : omp_get_num_procs();
    sr_pool *made = *pool = sr_allocate(1, sizeof *made + (size_t)limit * sizeof(void *));
    if (!made)
        return SR_NO_MEMORY(error);
    made->maker = maker;
    made->idle_count = limit;
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->returned, NULL);
    return SR_OK;
}

void sr_pool_free(sr_pool *pool) {
    if (!pool)
        return;
    for (int64_t i = 0; i < pool->idle_count; i++)
        if (pool->idle[i])
            pool->maker.release(pool->idle[i]);
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->returned);
    free(pool);
}

sr_status sr_pool_take(void **thing, sr_pool *pool, sr_error *error) {
    pthread_mutex_lock(&pool->lock);
    while (pool->idle_count == 0)
        pthread_cond_wait(&pool->returned, &pool->lock);
    *thing = pool->idle[--pool->idle_count];
    pthread_mutex_unlock(&pool->lock);
    sr_status status = *thing ? SR_OK : pool->maker.make(thing, pool->maker.context, error);
    if (status != SR_OK)
        sr_pool_give(pool, NULL);
    return status;
}

void sr_pool_give(sr_pool *pool, void *thing) {
    pthread_mutex_lock(&pool->lock);
    pool->idle[pool->idle_count++] = thing;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->returned);
}
