/* Manifold-constrained hyper-connections around the state-space layer, with and without stream
 * adapters (Mutlu, Dogan and Tuncer, 2026; arXiv 2605.08300).
 *
 * Departure: the mixing logits start at 4 I. The authors' start, near 0, averages the streams in
 * the first block. */
#include "models/encoders.h"

static double mixing_start(int64_t index, int64_t entries) {
    return index % (lround(sqrt((double)entries)) + 1) == 0 ? 4 : 0;
}

static sr_tensor shares(sr_net *net, const char *name) {
    sr_tensor logits = sr_net_vector(net, name, NULL, net->settings->streams, SR_ZEROS);
    return sr_apply(net, (sr_op){SR_OP_SOFTMAX, {logits}});
}

/* A block's adapters share all their weights but the gammas. */
static sr_tensor adapter_down(sr_net *net, sr_tensor x) {
    sr_tensor normal = sr_rms_norm(net, "adapter.norm", x);
    return sr_linear(net, "adapter.down", normal, sr_max(1, x.cols / 8)).y;
}

/* x + A(x, gamma), given adapter_down(x). */
static sr_tensor adapt(sr_net *net, sr_tensor x, sr_tensor down, const char *side, int64_t stream) {
    sr_tensor gammas =
        sr_net_matrix(net, "adapter", side, net->settings->streams, down.cols, SR_ONES);
    sr_tensor hidden = sr_gate(net, sr_broadcast(sr_rows(gammas, stream, 1)), SR_SILU, down);
    return sr_add_dropout(net, x, sr_linear(net, "adapter.up", hidden, x.cols).y);
}

static void block(sr_tensor *streams, sr_net *net, bool adapters) {
    int64_t n = net->settings->streams;
    sr_tensor before[SR_MAX_STREAMS] = {0};
    for (int64_t i = 0; i < n; i++)
        before[i] = adapters ? adapt(net, streams[i], adapter_down(net, streams[i]), "before", i)
                             : streams[i];

    sr_tensor x = sr_combine(net, SR_NONE, shares(net, "read"), before);
    sr_tensor y = sr_add_dropout(net, SR_NONE, sr_ssm_layer(net, x));
    sr_tensor down = adapters ? adapter_down(net, y) : SR_NONE;

    sr_tensor write = shares(net, "write");
    sr_tensor logits =
        sr_net_matrix(net, "mix", NULL, n, n, (sr_start){.pattern = mixing_start, .period = n * n});
    sr_tensor mix =
        sr_apply(net, (sr_op){SR_OP_SINKHORN, {logits}, .rounds = net->settings->sinkhorn_rounds});
    for (int64_t i = 0; i < n; i++) {
        sr_tensor received = adapters ? adapt(net, y, down, "after", i) : y;
        sr_tensor mixed = sr_combine(net, SR_NONE, sr_rows(mix, i, 1), before);
        streams[i] = sr_combine(net, mixed, sr_columns(write, i, 1), &received);
    }
}

static sr_tensor encode(sr_net *net, sr_tensor x, bool adapters) {
    int64_t n = net->settings->streams;
    sr_tensor expanded = sr_linear(net, "expand", x, n * x.cols).y, streams[SR_MAX_STREAMS] = {0};
    for (int64_t i = 0; i < n; i++)
        streams[i] = sr_chunk(expanded, i, n);
    while (sr_net_next_block(net))
        block(streams, net, adapters);
    return sr_combine(net, SR_NONE, shares(net, "merge"), streams);
}

sr_tensor sr_mhc_encode(sr_net *net, sr_tensor x) {
    return encode(net, x, false);
}

sr_tensor sr_mhc_adapters_encode(sr_net *net, sr_tensor x) {
    return encode(net, x, true);
}
