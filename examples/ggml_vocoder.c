// Supertonic's vocoder in stock ggml, forward and backward, compared with the oracle layer by layer.
// It uses only ops that have a backward pass. docs/internals/ggml.md says how to build and run it.
//
// A signal has ne[0] = channels and ne[1] = time.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ggml-cpu.h"
#include "gguf.h"

#define TOLERANCE 1e-5  // of a tensor's largest value
#define MOST_LAYERS 128
#define MOST_NODES 4096
#define ARENA_BYTES (256 << 20)

typedef struct ggml_tensor *Tensor;

static struct gguf_context *file;
static struct ggml_context *oracle, *ctx;
static struct { char name[GGML_MAX_NAME]; Tensor output; } layers[MOST_LAYERS];
static int layer_count;

// The oracle

static void missing(const char *key) {
    fprintf(stderr, "The file has no %s. Export --component vocoder with --layers.\n", key);
    exit(2);
}

static Tensor stored(const char *group, const char *layer, const char *rest) {
    char key[128];
    snprintf(key, sizeof key, "chain/%s%s%s", group, layer, rest);
    Tensor tensor = ggml_get_tensor(oracle, key);
    if (!tensor) missing(key);
    return tensor;
}

static Tensor weight(const char *layer, const char *rest) {
    return stored("weights/", layer, rest);
}

static float setting(const char *layer, const char *rest) {
    char key[128];
    snprintf(key, sizeof key, "voiceclone.chain.%s%s", layer, rest);
    int64_t id = gguf_find_key(file, key);
    if (id < 0) missing(key);
    if (gguf_get_kv_type(file, id) == GGUF_TYPE_INT32) return gguf_get_val_i32(file, id);
    return gguf_get_val_f32(file, id);
}

// Marks x as the output of a layer, to be compared later.
static Tensor tap(const char *layer, const char *rest, Tensor x) {
    snprintf(layers[layer_count].name, GGML_MAX_NAME, "%s%s", layer, rest);
    return layers[layer_count++].output = x;
}

// The recipes

static Tensor delayed(Tensor x, int delay) {
    Tensor rows = ggml_new_tensor_1d(ctx, GGML_TYPE_I32, x->ne[1]);
    for (int t = 0; t < x->ne[1]; t++) ggml_set_i32_1d(rows, t, t > delay ? t - delay : 0);
    return ggml_get_rows(ctx, x, rows);
}

static Tensor causal_conv(Tensor x, Tensor kernel, Tensor bias, int dilation, bool depthwise) {
    Tensor taps = ggml_cont(ctx, ggml_permute(ctx, kernel, 2, 0, 1, 3));  // inputs, outputs, taps
    Tensor y = NULL;
    for (int k = 0; k < taps->ne[2]; k++) {
        Tensor w = ggml_view_2d(ctx, taps, taps->ne[0], taps->ne[1], taps->nb[1], k * taps->nb[2]);
        Tensor past = delayed(x, (taps->ne[2] - 1 - k) * dilation);
        Tensor term = depthwise ? ggml_mul(ctx, past, ggml_reshape_1d(ctx, w, w->ne[1]))
                                : ggml_mul_mat(ctx, w, past);
        y = y ? ggml_add(ctx, y, term) : term;
    }
    return ggml_add(ctx, y, bias);
}

static Tensor norm(Tensor x, float epsilon) {
    Tensor minus_mean = ggml_scale(ctx, ggml_sum_rows(ctx, x), -1.0f / x->ne[0]);
    return ggml_rms_norm(ctx, ggml_add(ctx, x, minus_mean), epsilon);
}

static Tensor gelu(Tensor x) {
    static const float c[] = {
        1.5957721, 7.2661208e-2, -6.1017254e-5, -1.1209909e-4, 8.177389e-6, -2.8328525e-7, 4.032778e-9,
    };
    Tensor square = ggml_sqr(ctx, x);
    Tensor p = ggml_add(ctx, ggml_scale(ctx, square, c[6]), ggml_new_f32(ctx, c[5]));
    for (int i = 4; i >= 0; i--) p = ggml_add(ctx, ggml_mul(ctx, p, square), ggml_new_f32(ctx, c[i]));
    return ggml_div(ctx, ggml_silu(ctx, ggml_mul(ctx, x, p)), p);
}

static Tensor prelu(Tensor x, float slope) {
    Tensor positive = ggml_relu(ctx, x);
    return ggml_add(ctx, positive, ggml_scale(ctx, ggml_sub(ctx, x, positive), slope));
}

// The model

static Tensor affine(Tensor x, Tensor gain, Tensor bias) {
    return ggml_add(ctx, ggml_mul(ctx, x, gain), bias);
}

static Tensor dense(Tensor x, Tensor matrix) {
    return ggml_mul_mat(ctx, ggml_cont(ctx, ggml_transpose(ctx, matrix)), x);
}

static Tensor convnext(Tensor x, const char *b) {
    Tensor y = causal_conv(x, weight(b, ".depthwise.weight"), weight(b, ".depthwise.bias"),
                           setting(b, ".depthwise.dilation"), true);
    y = norm(tap(b, ".depthwise", y), setting(b, ".norm.epsilon"));
    y = tap(b, ".norm", affine(y, weight(b, ".norm.gain"), weight(b, ".norm.bias")));
    y = ggml_add(ctx, dense(y, weight(b, ".expand.weight")), weight(b, ".expand.bias"));
    y = tap(b, ".gelu", gelu(tap(b, ".expand", y)));
    y = ggml_add(ctx, dense(y, weight(b, ".contract.weight")), weight(b, ".contract.bias"));
    y = ggml_mul(ctx, tap(b, ".contract", y), weight(b, ".gamma"));
    return tap(b, "", ggml_add(ctx, x, y));
}

static Tensor batch_norm(Tensor x, const char *n) {
    Tensor epsilon = ggml_new_f32(ctx, setting(n, ".epsilon"));
    Tensor deviation = ggml_sqrt(ctx, ggml_add(ctx, weight(n, ".variance"), epsilon));
    x = ggml_sub(ctx, x, weight(n, ".mean"));
    return tap(n, "", affine(x, ggml_div(ctx, weight(n, ".gain"), deviation), weight(n, ".bias")));
}

static Tensor conv(Tensor x, const char *n) {
    return tap(n, "", causal_conv(x, weight(n, ".weight"), weight(n, ".bias"), 1, false));
}

static Tensor vocoder(Tensor latent) {
    int factor = setting("factor", ""), frames = latent->ne[0], channels = latent->ne[1] / factor;
    Tensor x = ggml_reshape_3d(ctx, latent, frames, factor, channels);
    x = ggml_cont(ctx, ggml_permute(ctx, x, 2, 1, 0, 3));
    x = tap("unpack", "", ggml_reshape_2d(ctx, x, channels, frames * factor));
    x = ggml_scale(ctx, x, 1 / setting("denorm", ".scale"));
    x = tap("denorm", "", affine(x, weight("denorm", ".deviation"), weight("denorm", ".mean")));
    x = conv(x, "embed");
    const char *blocks[] = {"blocks.0", "blocks.1", "blocks.2"};
    for (int i = 0; i < 3; i++) x = convnext(x, blocks[i]);
    x = conv(batch_norm(x, "batch_norm"), "head");
    x = tap("prelu", "", prelu(x, setting("slope", "")));
    x = tap("to_samples", "", dense(x, weight("to_samples", ".weight")));
    return ggml_reshape_1d(ctx, x, ggml_nelements(x));
}

// The comparison

static double worst;

static void compare(const char *what, const char *name, Tensor ours, Tensor expected) {
    double gap = ggml_are_same_shape(ours, expected) ? 0 : INFINITY, largest = 0;
    for (int i = 0; i < ggml_nelements(expected) && isfinite(gap); i++) {
        double wanted = ggml_get_f32_1d(expected, i), off = fabs(ggml_get_f32_1d(ours, i) - wanted);
        gap = isnan(off) ? INFINITY : fmax(gap, off);
        largest = fmax(largest, fabs(wanted));
    }
    worst = fmax(worst, gap / largest);
    if (worst > TOLERANCE) {
        printf("FAIL: first at the %s of %s, which is off by %.1e\n", what, name, worst);
        exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc == 2) file = gguf_init_from_file(argv[1], (struct gguf_init_params){.ctx = &oracle});
    if (!file) {
        fprintf(stderr, "usage: %s oracle/vocoder.gguf\n", argv[0]);
        return 2;
    }
    ctx = ggml_init((struct ggml_init_params){.mem_size = ARENA_BYTES});

    Tensor latent = stored("input/", "latent", "");
    ggml_set_param(latent);
    Tensor wav = vocoder(latent);
    Tensor loss = ggml_sum(ctx, ggml_mul(ctx, wav, stored("", "cotangent", "")));
    ggml_set_loss(loss);

    struct ggml_cgraph *graph = ggml_new_graph_custom(ctx, MOST_NODES, true);
    ggml_build_forward_expand(graph, loss);
    ggml_build_backward_expand(ctx, graph, NULL);
    ggml_graph_reset(graph);
    ggml_graph_compute_with_ctx(ctx, graph, 1);

    // An error spreads with the signal, so outputs go first to last, and gradients last to first.
    for (int i = 0; i < layer_count; i++) {
        const char *name = layers[i].name;
        compare("output", name, layers[i].output, stored("layers/", name, "/output"));
    }
    compare("output", "the vocoder", wav, stored("", "output", ""));
    for (int i = layer_count - 1; i >= 0; i--) {
        const char *name = layers[i].name;
        Tensor gradient = ggml_graph_get_grad(graph, layers[i].output);
        compare("gradient", name, gradient, stored("layers/", name, "/gradient"));
    }
    Tensor d_latent = ggml_graph_get_grad(graph, latent);
    compare("gradient", "the latent", d_latent, stored("gradient/", "latent", ""));
    printf("PASS: %d layers, forward and backward, within %.1e\n", layer_count, worst);
    return 0;
}
