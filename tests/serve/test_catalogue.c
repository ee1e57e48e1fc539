/* Items that have tags and no events, from training to a list. */
#include <signal.h>
#include <stdio.h>

#include "models/registry.h"
#include "tests/support/http.h"
#include "tests/support/protocol.h"
#include "tests/support/shop.h"

enum { NEW_ITEMS = 3 };

/* The shop, with tags. The ids of the new items sort before, among and after the log's. */
static void train_with_tags(const char *model) {
    shop_create();
    FILE *items = fopen("tags.csv", "w");
    fputs("item,title,tags\na-new,New,t1|s0\ni1-new,,s0|t1\nz-new,,t2\nuntagged,Plain,\n", items);
    for (int item = 0; item < SHOP_ITEMS; item++)
        fprintf(items, "i%d,,t%d|s%d\n", item, item % 3, item % 2);
    assert_int_equal(fclose(items), 0);
    run_ok("ingest shop.csv --items tags.csv -o shop.db --replace");
    run_ok("train shop.db --model %s -o m " SHOP_SETTINGS, model);
}

/* Takes the reply. */
static void assert_listed(json_t *reply, const char *source, int logged, int fresh) {
    int found = 0;
    for (const char *at = listed_items(reply); (at = strstr(at, "-new")) != NULL; at++)
        found++;
    assert_int_equal(found, fresh);
    assert_int_equal(json_array_size(json_at(reply, "items")), logged + fresh);
    assert_string_equal(json_string_value(json_at(reply, "source")), source);
    assert_int_equal(json_array_size(json_object_get(reply, "unknown_items")), 0);
    json_decref(reply);
}

static void expect(const char *flags, const char *source, int logged, int fresh) {
    assert_listed(run_json("recommend m -k 99 %s", flags), source, logged, fresh);
}

static void new_items_are_recommended_only_when_asked_for(void **state) {
    (void)state;
    train_with_tags("sasrec");
    expect("--history i1", "model", SHOP_ITEMS - 1, 0);
    expect("--history i1 --catalogue all", "model", SHOP_ITEMS - 1, NEW_ITEMS);
    expect("--history i1 --catalogue all --exclude z-new", "model", SHOP_ITEMS - 1, NEW_ITEMS - 1);
    expect("--history ''", "popular", SHOP_ITEMS, 0);
    expect("--history '' --exclude z-new", "popular", SHOP_ITEMS, 0);
    expect("--history '' --catalogue all", "popular", SHOP_ITEMS, NEW_ITEMS);

    server_start("m --catalogue all");
    assert_listed(http_json(200, "POST /v1/recommend", "{'history':['i1'],'k':99}"), "model",
                  SHOP_ITEMS - 1, NEW_ITEMS);
    assert_listed(
        http_json(200, "POST /v1/recommend", "{'history':['i1'],'k':99,'catalogue':'log'}"),
        "model", SHOP_ITEMS - 1, 0);
    json_t *model = http_json(200, "GET /v1/model", "");
    assert_near(number_at(model, "items"), SHOP_ITEMS + NEW_ITEMS, 0);
    assert_near(number_at(model, "logged_items"), SHOP_ITEMS, 0);
    json_decref(model);
    assert_int_equal(server_finish(SIGTERM), 0);
}

static void new_items_are_known_under_either_catalogue(void **state) {
    (void)state;
    train_with_tags("sasrec");
    expect("--history z-new", "model", SHOP_ITEMS, 0);
    expect("--history z-new --catalogue all", "model", SHOP_ITEMS, NEW_ITEMS - 1);
    expect("--history i1 --candidates z-new,i2", "model", 1, 1);
    expect("--history '' --candidates z-new", "popular", 0, 1);
    assert_contains(run_ok("recommend m --history i1 --candidates a-new").out, "  New\n");
    assert_contains(run_ok("recommend m --history untagged").err, "unknown item 'untagged'");

    write_text("more.csv", "user,item,rating,timestamp\nada,z-new,5,1700000000\n");
    run_ok("ingest more.csv -o shop.db --append");
    expect("--data shop.db --user ada", "model", SHOP_ITEMS, 0);
    for (int all = 0; all < 2; all++) {
        json_t *lists = run_json("recommend m --data shop.db --all-users -k 99 --threads 1 "
                                 "--device cpu --catalogue %s",
                                 all ? "all" : "log");
        assert_listed(json_incref(json_array_get(lists, 0)), "model", SHOP_ITEMS,
                      all ? NEW_ITEMS - 1 : 0);
        json_decref(lists);
    }
}

static void assert_scored_by_tags(void) {
    const char *ask = "recommend m -k 99 --history i1,a-new --times 1,2 --seen keep";
    json_t *all = run_json("%s --catalogue all", ask), *log = run_json("%s", ask);
    json_t *penalised = run_json("%s --catalogue all --popularity-penalty 1", ask);
    assert_near(listed_score(all, "a-new"), listed_score(all, "i1-new"), 1e-6);
    assert_true(fabs(listed_score(all, "a-new") - listed_score(all, "z-new")) > 1e-5);
    assert_near(listed_score(all, "i7"), listed_score(log, "i7"), 0);
    assert_near(listed_score(penalised, "z-new"), listed_score(all, "z-new"), 0);
    json_decref(all);
    json_decref(log);
    json_decref(penalised);
}

/* A list as deep as the log's catalogue holds all of it only if nothing else takes a place. */
static void assert_evaluated_on_the_log(void) {
    json_t *result = run_json(
        "eval shop.db m --seen keep -k %d --popularity-penalty 100 --threads 1", SHOP_ITEMS);
    assert_near(number_at(result, "overall.hr@30"), 1, 0);
    assert_near(number_at(result, "overall.coverage@30"), 1, 0);
    assert_true(json_is_true(json_at(result, "item_features")));
    json_decref(result);
}

static void every_encoder_scores_new_items_by_their_tags_and_evaluates_none(void **state) {
    (void)state;
    train_with_tags("sasrec --similarity cosine");
    assert_scored_by_tags();
    for (const sr_model_kind *kind = sr_model_kinds; kind->name; kind++) {
        if (!kind->encoder)
            continue;
        run_ok("train shop.db --model %s -o m " SHOP_SETTINGS, kind->name);
        assert_scored_by_tags();
        assert_evaluated_on_the_log();
    }
}

static void assert_marked(bool tagged, const char *heading) {
    assert_contains(run_ok("eval shop.db m --threads 1").out, heading);
    json_t *result = run_json("eval shop.db m --threads 1"), *record = run_json("info m");
    assert_true(json_equal(json_at(result, "item_features"), json_boolean(tagged)));
    assert_true(json_equal(json_at(record, "settings.item_features"), json_boolean(tagged)));
    json_decref(result);
    json_decref(record);
    expect("--history i1 --catalogue all", "model", SHOP_ITEMS - 1, tagged ? NEW_ITEMS : 0);
}

static void results_say_whether_tags_were_used(void **state) {
    (void)state;
    train_with_tags("sasrec");
    assert_marked(true, "sasrec with tags on shop");
    run_ok("train shop.db --model sasrec --no-item-features -o m " SHOP_SETTINGS);
    assert_marked(false, "sasrec on shop");
    run_ok("train shop.db --model markov -o m");
    assert_marked(false, "markov on shop");
}

int main(void) {
    unsetenv("SEQREC_API_KEY");
    const struct CMUnitTest tests[] = {
        server_test(new_items_are_recommended_only_when_asked_for),
        scratch_test(new_items_are_known_under_either_catalogue),
        scratch_test(every_encoder_scores_new_items_by_their_tags_and_evaluates_none),
        scratch_test(results_say_whether_tags_were_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
