#include <malloc.h>
#include <signal.h>

#include "cli/command.h"
#include "core/file.h"
#include "core/json_memory.h"
#include "core/limit.h"
#include "serve/http/capacity.h"
#include "serve/http/server.h"

static sr_status announce(const sr_call *call, sr_service *service, const char *url,
                          sr_error *error) {
    json_auto_t *model = sr_service_describe(service);
    json_object_set_new(model, "url", json_string(url));
    SR_TRY(sr_json_outcome(model ? SR_OK : SR_NO_MEMORY(error), error));
    if (call->json)
        SR_TRY(sr_json_write(stdout, model, 0, error));
    else
        printf("serving %s%s, version %s, at %s", service->recommender->model->kind->name,
               json_is_true(json_object_get(model, "reranked")) ? SR_RERANK_SUFFIX : "",
               service->recommender->version, url);
    putchar('\n');
    return sr_call_flush(error);
}

static void obey_signals(const sr_call *call, sr_service *service, const sigset_t *signals) {
    int received;
    while (sigwait(signals, &received) == 0 && received == SIGHUP) {
        sr_error error;
        if (sr_service_reload(service, &error) == SR_OK)
            sr_report_note(call->reporter, "loaded %s, version %s", service->model_path,
                           service->recommender->version);
        else
            sr_report_warning(call->reporter, "version %s goes on serving: %s",
                              service->recommender->version, error.message);
    }
    sr_report_note(call->reporter, "finishing the requests under way");
}

static sr_status run(sr_call *call, sr_error *error) {
    sr_service_settings settings;
    sr_server_settings network;
    SR_TRY(sr_call_parse(call,
                         (sr_settings[]){{sr_service_settings_table, &settings},
                                         {sr_rank_settings_table, &settings.rules.scoring},
                                         {sr_server_settings_table, &network},
                                         {0}},
                         error));
    /* Blocked before any thread starts, so that only sigwait takes them. */
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN); /* The server outlives whatever reads its messages. */
    /* Left to itself, malloc raises this bound after the first reload, and then each thread's heap
     * keeps the large blocks of the models that have gone. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    /* Each further heap would take 64 MB of the addresses that ulimit -v allows. */
    if (isfinite(sr_addresses_left()))
        mallopt(M_ARENA_MAX, 1);

    SR_TRY(sr_capacity_fit_threads(&settings.threads, call->reporter, error));
    sr_server *server;
    sr_service *service = NULL;
    sr_status status = sr_server_bind(&server, &network, error);
    if (status == SR_OK)
        status = sr_service_open(&service, call->operands[0], &settings, call->reporter, error);
    if (status == SR_OK)
        status = sr_server_start(server, service, error);
    if (status == SR_OK)
        status = announce(call, service, sr_server_url(server), error);
    if (status == SR_OK)
        obey_signals(call, service, &signals);
    sr_server_stop(server);
    sr_service_close(service);
    return status;
}

const sr_command sr_serve_command = {
    "serve",
    "MODEL [--data DATA.db] [--host ADDRESS] [--port N]",
    "answer requests for recommendations over HTTP, and take new events",
    1,
    1,
    run,
    {&sr_input_file}};
