/* Source to PTX with nvcc, which takes host code and the host's headers. */
#ifndef REEL_CUDA_NVCC_H
#define REEL_CUDA_NVCC_H

#include "base/digest.h"
#include "base/text.h"
#include "cuda/compilation.h"

/* Adds all that decides its product, other than the compilation and the files that it reads. */
void rl_nvcc_identify(const char *nvcc, struct digester *digester);
/* Also adds the files that it read to the job's includes. After REEL_COMPILE_FAILED the cause is the log. */
reel_status rl_nvcc_compile(const char *nvcc, struct gpu_compilation *job, struct text *product);

#endif
