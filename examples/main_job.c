/* The main job through the C library: a log to a database, a model, its score, and a list.
 *
 *   cc main_job.c $(pkg-config --cflags --libs seqrec) -o main_job
 *   ./main_job LOG.csv ITEM...
 *
 * It writes example.db and example.safetensors in the current folder. */
#include <seqrec.h>
#include <stdio.h>
#include <stdlib.h>

static seqrec_result *checked(seqrec_result *result) {
    if (seqrec_result_status(result) != SEQREC_OK) {
        fprintf(stderr, "%s\n", seqrec_result_error(result));
        exit(1);
    }
    return result;
}

static seqrec_options *options_from(const char *json) {
    seqrec_options *options = seqrec_options_new();
    if (!options)
        exit(1);
    seqrec_options_parse(options, json);
    return options;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s LOG.csv ITEM...\n", argv[0]);
        return 2;
    }
    const char *const *arguments = (const char *const *)argv;
    const char *database = "example.db", *path = "example.safetensors";

    seqrec_options *options = options_from("{\"replace\": true}");
    seqrec_result_free(checked(seqrec_ingest(arguments + 1, 1, database, options)));
    seqrec_options_free(options);

    options = options_from("{\"dim\": 16, \"epochs\": 3}");
    seqrec_result_free(checked(seqrec_train(database, "sasrec", path, options)));
    seqrec_options_free(options);

    seqrec_result *result = checked(seqrec_evaluate(database, path, NULL));
    printf("HR@10 %.4f\n", seqrec_result_number(result, "overall/hr@10"));
    seqrec_result_free(result);

    seqrec_model *model;
    seqrec_result_free(checked(seqrec_load(&model, path, NULL)));
    result = checked(seqrec_recommend(model, arguments + 2, (size_t)argc - 2, 5, NULL));
    printf("source %s\n", seqrec_result_text(result, "source"));
    for (size_t i = 0; i < seqrec_result_count(result); i++)
        printf("%s %.4f\n", seqrec_result_item(result, i), seqrec_result_score(result, i));
    seqrec_result_free(result);
    seqrec_model_free(model);
    return 0;
}
