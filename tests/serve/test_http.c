/* The server's routes and refusals. */
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "serve/http/routes.h"
#include "tests/support/http.h"
#include "tests/support/market.h"
#include "tests/support/shop.h"

static void same_as_command(const char *body, const char *flags) {
    json_t *served = http_json(200, RECOMMEND, body), *printed = run_json("recommend m %s", flags);
    assert_true(json_array_size(json_object_get(served, "items")) > 0);
    assert_true(same_reply(served, printed));
    json_decref(served);
    json_decref(printed);
}

static void replies_equal_the_commands(void **state) {
    (void)state;
    serve_shop("sasrec-bft", "m --data shop.db");
    same_as_command("{'user':'u3'}", "--data shop.db --user u3");
    same_as_command("{'user':'nobody','k':3.0}", "--data shop.db --user nobody -k 3");
    same_as_command("{'history':['i1','x','i2'],'exclude':['i4'],'seen':'keep','k':99}",
                    "--history i1,x,i2 --exclude i4 --seen keep -k 99");
    same_as_command("{'history':['i1'],'candidates':['i1','i2']}",
                    "--history i1 --candidates i1,i2");

    json_t *reply = http_json(200, RECOMMEND, "{'user':'u6','explain':true}");
    const json_t *read = json_object_get(reply, "history");
    assert_int_equal(json_array_size(read), 6); /* The window, of 11 events. */
    const char *item, *title;
    double precision, gain;
    assert_int_equal(json_unpack(json_array_get(read, 5), "{sssssfsf}", "item", &item, "title",
                                 &title, "precision", &precision, "gain", &gain),
                     0);
    assert_string_equal(item, "i16");
    assert_string_equal(title, "<b>Title 16</b>");
    assert_true(precision > 0 && gain > 0 && gain < 1);
    json_decref(reply);

    http_expect("GET /metrics", NULL, "", 200, "recommendations_total{source=\"popular\"} 1\n");
    http_expect("GET /metrics", NULL, "", 200, "total{route=\"/v1/recommend\",status=\"200\"} 5\n");
    http_expect("GET /metrics", NULL, "", 200, "bucket{route=\"/v1/recommend\",le=\"+Inf\"} 5\n");
    assert_int_equal(server_finish(SIGTERM), 0);
}

static void the_server_says_whether_it_reranks(void **state) {
    (void)state;
    for (int reranks = 0; reranks < 2; reranks++) {
        run_ok("train d.db -o m --model markov %s", reranks ? "--rerank" : "");
        server_start("m");
        char *line = read_file("started.out", NULL);
        assert_contains(line, reranks ? "serving markov+rerank," : "serving markov,");
        free(line);
        http_expect("GET /v1/model", NULL, "", 200,
                    reranks ? "\"reranked\":true" : "\"reranked\":false");
        assert_int_equal(server_finish(SIGTERM), 0);
    }
}

static void a_requests_penalty_overrides_the_servers(void **state) {
    (void)state;
    serve_shop("sasrec", "m --popularity-penalty 0.25 --catalogue all --threads 1");
    http_expect("GET /v1/model", NULL, "", 200,
                "\"popularity_penalty\":0.25,\"catalogue\":\"all\"");
    same_as_command("{'history':['i1']}", "--history i1 --popularity-penalty 0.25");
    same_as_command("{'history':['i1'],'popularity_penalty':2}",
                    "--history i1 --popularity-penalty 2");
    same_as_command("{'history':['i1'],'popularity_penalty':0}", "--history i1");
    same_as_command("{'history':['i1'],'catalogue':'log'}",
                    "--history i1 --popularity-penalty 0.25");
    assert_int_equal(server_finish(SIGTERM), 0);
}

static void events_count_at_once_and_survive_a_kill(void **state) {
    (void)state;
    serve_shop("sasrec", "m --data shop.db");
    http_expect(EVENTS, NULL,
                "{'events':[{'user':'a b','item':'i9'},{'user':'a b','item':'i9'},"
                "{'user':'a b','item':'i5','time':1700000000,'rating':4,'type':'buy'},"
                "{'user':'a b','item':'i5','time':'2023-11-14T22:13:20Z','type':'buy'}]}",
                200, "{\"added\":3,\"repeats\":1}");
    same_as_command("{'user':'a b'}", "--history i5,i9,i9");
    http_expect(EVENTS, NULL,
                "{'events':[{'user':'a b','item':'i1'},{'user':'b','item':'i1','time':''}]}", 422,
                "event 2");
    http_expect(EVENTS, NULL, "{'events':[{'user':'a b','item':'i3'}]}", 200, "\"added\":1");
    assert_int_equal(server_finish(SIGKILL), 128 + SIGKILL);

    server_start("m --data shop.db");
    same_as_command("{'user':'a b'}", "--history i5,i9,i9,i3");
    http_expect("DELETE /v1/users?user=a%20b", NULL, "", 200,
                "{\"erased\":4,\"erased_lists\":0,\"bytes_gone\":true}");
    http_expect("DELETE /v1/users", NULL, "{'user':'u0'}", 200, "{\"erased\":5,");
    http_expect("DELETE /v1/users?user=u0", NULL, "", 200, "{\"erased\":0,");
    same_as_command("{'user':'a b'}", "--history ''");
    http_expect(RECOMMEND, NULL, "{'user':'u1'}", 200, "\"source\":\"model\"");
    assert_int_equal(server_finish(SIGTERM), 0);
    assert_false(file_exists("shop.db-wal"));
}

static void a_future_event_is_not_the_latest_for_ever(void **state) {
    (void)state;
    serve_shop("sasrec", "m --data shop.db");
    http_expect(EVENTS, NULL,
                "{'events':[{'user':'a','item':'i5','time':'2024-01-01'},"
                "{'user':'a','item':'i1','time':'2999-01-01'}]}",
                200, "{\"added\":2,\"repeats\":0,\"future\":1,\"warning\":");
    server_await("stored at the server's time: 1 of 2, from event 2", 1);
    http_expect(EVENTS, NULL, "{'events':[{'user':'a','item':'i2'}]}", 200, "\"repeats\":0}");
    same_as_command("{'user':'a'}", "--history i5,i1,i2");
    char near[128];
    snprintf(near, sizeof near, "{'events':[{'user':'b','item':'i1','time':%lld}]}",
             (long long)time(NULL) + 200);
    http_expect(EVENTS, NULL, near, 200, "{\"added\":1,\"repeats\":0}");
    http_expect(EVENTS, NULL, near, 200, "{\"added\":0,\"repeats\":1}");
    http_await_metric("seqrec_future_events_total 1\n");
    assert_int_equal(server_finish(SIGTERM), 0);
}

static void a_read_only_server_follows_a_replaced_database(void **state) {
    (void)state;
    serve_shop("markov", "m --data shop.db --read-only");
    same_as_command("{'user':'u1'}", "--data shop.db --user u1");
    run_ok("sample -o other.csv --users 10 --items 20 --events 60");
    run_ok("ingest other.csv -o shop.db --replace");
    http_expect(RECOMMEND, NULL, "{'user':'u1'}", 200, "\"source\":\"popular\"");
    same_as_command("{'user':'synthetic-1'}", "--data shop.db --user synthetic-1");
    assert_int_equal(server_finish(SIGTERM), 0);
}

static void bad_requests_get_a_reason(void **state) {
    (void)state;
    serve_shop("popular", "m --data shop.db --max-history 3 --max-k 5");
    static const struct {
        const char *line, *body;
        int status;
        const char *part;
    } cases[] = {
        {RECOMMEND, "", 400, "needs a JSON body"},
        {RECOMMEND, "{'user':", 400, "line 1, column 8"},
        {RECOMMEND, "{'user':'\xff'}", 400, "bad JSON"},
        {RECOMMEND, "{'user':'a\\u0000'}", 400, "bad JSON"},
        {RECOMMEND, "{'user':'a','user':'b'}", 400, "duplicate"},
        {RECOMMEND, "[]", 400, "expected a JSON object"},
        {RECOMMEND, "{}", 400, "either `user` or `history`"},
        {RECOMMEND, "{'histroy':[]}", 400, "did you mean `history`?"},
        {RECOMMEND, "{'history':'i1'}", 400, "must be a list"},
        {RECOMMEND, "{'history':['i1',7]}", 400, "entry 2 of `history` must be a string"},
        {RECOMMEND, "{'history':['a','b','c','d']}", 400, "the limit is 3"},
        {RECOMMEND, "{'history':[],'k':6}", 400, "from 1 to 5, not 6"},
        {RECOMMEND, "{'history':[],'k':1.5}", 400, "whole number"},
        {RECOMMEND, "{'history':[],'k':'2'}", 400, "whole number"},
        {RECOMMEND, "{'history':[],'seen':'kee'}", 400, "exclude|keep"},
        {RECOMMEND, "{'history':[],'k':null}", 400, "whole number"},
        {RECOMMEND, "{'history':[],'k':2.0}", 200, "popular"},
        {RECOMMEND, "{'history':[],'K':2}", 400, "did you mean `k`?"},
        {RECOMMEND, "{'history':[],'time-format':'dmy'}", 400, "did you mean `time_format`?"},
        {RECOMMEND, "{'history':[],'explain':'true'}", 400, "must be true or false"},
        {RECOMMEND, "{'history':[],'explain':1}", 400, "must be true or false"},
        {RECOMMEND, "{'history':[],'now':'01/02/2024'}", 422, "give `time_format` dmy or mdy"},
        {EVENTS, "{'events':[7]}", 400, "entry 1 of `events` must be an object"},
        {RECOMMEND, "{'history':[],'catalogue':'new'}", 400, "log|all"},
        {RECOMMEND, "{'history':[],'popularity_penalty':-0.5}", 400, "from 0 to 1000, not -0.5"},
        {RECOMMEND, "{'history':[],'popularity_penalty':1e39}", 400, "from 0 to 1000"},
        {RECOMMEND, "{'history':[],'popularity_penalty':'1'}", 400, "must be a number"},
        {RECOMMEND, "{'history':['i1'],'times':[1,2]}", 422, "one time for each"},
        {RECOMMEND, "{'history':['i1'],'times':[1e300]}", 400, "up to 9e18"},
        {RECOMMEND, "{'history':[],'now':1e12,'time_format':'seconds'}", 422, "outside the years"},
        {EVENTS, "{'events':[{'user':'u'}]}", 400, "event 1: `item` is missing"},
        {EVENTS, "{'events':[{'user':'','item':'i'}]}", 400, "1 to 1024 bytes"},
        {"DELETE /v1/users", "", 400, "`user` is missing"},
        {"DELETE /v1/users?user=u1&user=u2", "", 400, "given twice"},
        {"DELETE /v1/users?user=u1%00x", "", 400, "NUL"},
        {"GET /v1/recommend", "", 405, "Allow: POST"},
        {"GET /../shop.db", "", 404, "no such path"},
    };
    for (int64_t i = 0; i < SR_COUNT(cases); i++)
        http_expect(cases[i].line, NULL, cases[i].body, cases[i].status, cases[i].part);
    char cut[256]; /* The message quotes 100 bytes, which end inside a character. */
    snprintf(cut, sizeof cut, "{'%099d\xc3\xa9':1}", 0);
    http_expect(RECOMMEND, NULL, cut, 400, "unknown field");
    same_as_command("{'user':'u1'}", "--data shop.db --user u1 -k 5");
    same_as_command("{'user':'u1','seen':'KEEP'}", "--data shop.db --user u1 -k 5 --seen KEEP");
    assert_int_equal(server_finish(SIGINT), 0);

    server_start("m");
    http_expect(RECOMMEND, NULL, "{'user':'u1'}", 422, "needs a database");
    http_expect(EVENTS, NULL, ONE_EVENT, 422, "--data");
    assert_int_equal(server_finish(SIGTERM), 0);
    server_start("m --data shop.db --read-only");
    http_expect("DELETE /v1/users?user=u1", NULL, "", 422, "--read-only");
    http_expect(RECOMMEND, NULL, "{'user':'u1'}", 200, "\"source\":\"model\"");
    assert_int_equal(server_finish(SIGTERM), 0);
}

static void openapi_describes_the_routes(void **state) {
    (void)state;
    serve_shop("popular", "m --max-k 77");
    json_t *document = http_json(200, "GET /openapi.json", "");
    const json_t *paths = json_object_get(document, "paths");
    size_t described = 0;
    for (const sr_route *route = sr_routes; route->method; route++) {
        json_t *path = json_object_get(paths, route->path);
        assert_true(path || strncmp(route->path, "/v1/", 4) != 0);
        if (path)
            described += !strcasecmp(json_object_iter_key(json_object_iter(path)), route->method);
    }
    assert_int_equal(described, json_object_size(paths));
    json_decref(document);
    http_expect("GET /openapi.json", NULL, "", 200, "\"maximum\":77");
    http_expect("HEAD /healthz", NULL, "", 200, "application/json");
    assert_int_equal(server_finish(SIGTERM), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        server_test(replies_equal_the_commands),
        market_server_test(the_server_says_whether_it_reranks),
        server_test(a_requests_penalty_overrides_the_servers),
        server_test(events_count_at_once_and_survive_a_kill),
        server_test(a_future_event_is_not_the_latest_for_ever),
        server_test(a_read_only_server_follows_a_replaced_database),
        server_test(bad_requests_get_a_reason),
        server_test(openapi_describes_the_routes),
    };
    return cmocka_run_group_tests(tests, server_forget_keys, NULL);
}
