/* Ranking the catalogue. */
#include "kernels/reference/kernels.h"
#include "kernels/select.h"

static void rank(void *state, const sr_ranking *ranking) {
    (void)state;
    const sr_tensor *queries = &ranking->queries, *table = &ranking->table;
    for (int64_t q = 0; q < queries->rows; q++) {
        const sr_contest *contest = &ranking->contests[q];
        int64_t count = contest->candidates ? contest->candidate_count : table->rows;
        for (int64_t i = 0; i < count; i++) {
            int64_t item = contest->candidates ? contest->candidates[i] : i;
            ranking->scratch[item] = (float)dot(queries, q, table, item, 0, table->cols);
            if (ranking->penalties)
                ranking->scratch[item] -= ranking->penalties[item];
        }
        sr_scored *top = ranking->k > 0 ? ranking->top + q * ranking->k : NULL;
        ranking->ranks[q] = sr_select(top, ranking->k, ranking->scratch, table->rows, contest);
    }
}

static int64_t rank_scratch(int64_t queries, int64_t items, int64_t width) {
    (void)queries;
    (void)width;
    return items;
}

void sr_reference_catalogue(sr_backend *backend) {
    backend->rank = rank;
    backend->rank_scratch = rank_scratch;
}
