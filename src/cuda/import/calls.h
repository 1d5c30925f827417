/* The importer's rows of struct native_calls. */
#ifndef REEL_CUDA_IMPORT_CALLS_H
#define REEL_CUDA_IMPORT_CALLS_H

#include "device.h"

reel_status rl_gpu_import_kernel(struct backend *backend, void *native, struct idle_test idle, struct program **out);
reel_status rl_gpu_import_graph(struct backend *backend, void *native, const reel_import_options *options,
                                const struct planning *planning, void **out_graph);
reel_status rl_gpu_update_graph(struct backend *backend, void *graph, void *native, const struct planning *planning,
                                size_t *out_patches);
reel_status rl_gpu_improve_graph(struct backend *backend, void *graph, const struct planning *planning,
                                 struct idle_test idle);
reel_status rl_gpu_copy_graph(struct backend *backend, void *graph, void **out_graph);
void rl_gpu_explain_graph(void *graph, struct explanation *explanation);
reel_status rl_gpu_draw_graph(void *graph, struct picture picture, char **out_text);

#endif
