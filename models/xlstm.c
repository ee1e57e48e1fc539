/* xLSTM (Beck et al., 2024): mLSTM and sLSTM blocks, stacked as --blocks spells.
 *
 * Departures: learned position embeddings and the input's norm, which all encoders here share; the
 * layer norms have a bias; every projection has the same small start. */
#include <string.h>

#include "models/encoders.h"

enum { CONVOLUTION_WIDTH = 4, QKV_BLOCK = 4 };
static const sr_start DECAYING_ZEROS = {.decays = true};

static sr_start projection_start(const sr_net *net) {
    return (sr_start){.normal = sqrt(2.0 / (5.0 * (double)net->settings->dim)), .decays = true};
}

static sr_tensor project(sr_net *net, const char *name, sr_tensor x, int64_t cols, int64_t groups) {
    return sr_project(net, name, x, cols, groups, projection_start(net));
}

/* The heads' input gates, then their forget gates. */
static double mlstm_bias_start(int64_t index, int64_t count) {
    int64_t heads = count / 2;
    return index < heads ? 0 : sr_spaced(3, 6, index - heads, heads);
}

/* [q|k|v] W + b, one third of W at a time. */
static sr_tensor mlstm_gates(sr_net *net, const sr_tensor qkv[3]) {
    int64_t inner = qkv[0].cols, count = 2 * net->settings->heads;
    sr_tensor weight = sr_net_matrix(net, "gates", "weight", 3 * inner, count, DECAYING_ZEROS);
    sr_start bias_start = {.pattern = mlstm_bias_start, .period = count};
    sr_tensor gates = sr_broadcast(sr_net_vector(net, "gates", "bias", count, bias_start));
    for (int i = 0; i < 3; i++)
        gates = sr_product(net, gates, qkv[i], sr_rows(weight, i * inner, inner), 1);
    return gates;
}

static sr_tensor mlstm_block(sr_net *net, sr_tensor x) {
    int64_t inner = 2 * x.cols;
    sr_tensor up = project(net, "up", sr_layer_norm(net, "norm", x).y, 2 * inner, 1);
    sr_tensor m = sr_chunk(up, 0, 2), z = sr_chunk(up, 1, 2);
    sr_tensor c = sr_activate(net, SR_SILU, sr_convolve(net, "conv", m, CONVOLUTION_WIDTH));
    sr_tensor q = project(net, "q", c, inner, inner / QKV_BLOCK);
    sr_tensor k = project(net, "k", c, inner, inner / QKV_BLOCK);
    sr_tensor v = project(net, "v", m, inner, inner / QKV_BLOCK);
    sr_tensor gates = mlstm_gates(net, (sr_tensor[]){q, k, v});
    sr_op cell = {SR_OP_MLSTM,
                  {q, k, v, sr_chunk(gates, 0, 2), sr_chunk(gates, 1, 2)},
                  .groups = net->settings->heads};
    sr_tensor h = sr_head_norm(net, "cell_norm", sr_apply(net, cell));
    sr_tensor skip = sr_net_vector(net, "skip", NULL, inner, SR_ONES);
    h = sr_apply(net, (sr_op){SR_OP_BLEND, {c, sr_broadcast(skip), h}});
    return sr_add_dropout(net, x, project(net, "down", sr_gate(net, h, SR_SILU, z), x.cols, 1));
}

static double slstm_forget_start(int64_t channel, int64_t channels) {
    return sr_spaced(5, -7, channel, channels);
}

static sr_tensor slstm_gate(sr_net *net, const char *name, sr_tensor x, sr_start bias_start) {
    int64_t heads = net->settings->heads;
    sr_tensor weight =
        sr_net_matrix(net, name, "weight", x.cols, x.cols / heads, projection_start(net));
    sr_tensor bias = sr_net_vector(net, name, "bias", x.cols, bias_start);
    return sr_product(net, sr_broadcast(bias), x, weight, heads);
}

static sr_tensor slstm_block(sr_net *net, sr_tensor x) {
    int64_t width = x.cols, head = width / net->settings->heads;
    sr_tensor w = sr_layer_norm(net, "norm", x).y;
    sr_tensor p = sr_activate(net, SR_SILU, sr_convolve(net, "conv", w, CONVOLUTION_WIDTH));
    sr_op cell = {SR_OP_SLSTM, .groups = net->settings->heads};
    cell.in[0] = slstm_gate(net, "input_gate", p, SR_ZEROS);
    cell.in[1] = slstm_gate(net, "forget_gate", p,
                            (sr_start){.pattern = slstm_forget_start, .period = head});
    cell.in[2] = slstm_gate(net, "cell_input", w, SR_ZEROS);
    cell.in[3] = slstm_gate(net, "output_gate", w, SR_ZEROS);
    cell.in[4] = sr_net_matrix(net, "recurrent", NULL, 4 * width, head, DECAYING_ZEROS);
    sr_tensor h = sr_head_norm(net, "cell_norm", sr_add_dropout(net, SR_NONE, sr_apply(net, cell)));
    x = sr_done_mixing(net, sr_apply(net, (sr_op){SR_OP_BLEND, {h, SR_NONE, x}}));

    int64_t inner = sr_round_up((13 * width + 9) / 10, 8);
    sr_tensor ab = project(net, "ffn_up", sr_layer_norm(net, "ffn_norm", x).y, 2 * inner, 1);
    sr_tensor gated = sr_gate(net, sr_chunk(ab, 1, 2), SR_GELU, sr_chunk(ab, 0, 2));
    return sr_add_dropout(net, x, project(net, "ffn_down", gated, width, 1));
}

sr_tensor sr_xlstm_encode(sr_net *net, sr_tensor x) {
    const char *blocks = net->settings->blocks;
    int64_t count = (int64_t)strlen(blocks);
    if (!sr_net_require_heads(net) || !sr_net_require(net, x.cols % 2 == 0, "--dim must be even") ||
        !sr_net_require(net, count > 0 && !blocks[strspn(blocks, "ms")],
                        "--blocks takes the letters m and s, such as ms or mm"))
        return x;
    while (sr_net_next_block(net))
        x = blocks[net->block % sr_max(count, 1)] == 'm' ? mlstm_block(net, x)
                                                         : slstm_block(net, x);
    return x;
}
