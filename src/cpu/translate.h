/* From preprocessed CUDA to C++. */
#ifndef REEL_CPU_TRANSLATE_H
#define REEL_CPU_TRANSLATE_H

#include "cpu/tokens.h"

/* The sections of __constant__ variables begin with this. */
#define CONSTANT_SECTION ".reel_constant."
/* Begins the definition of a kernel's rl_entry; a number and an initializer follow. */
#define ENTRY_NAME "__reel_entry_"
#define ENTRY_DEFINITION "__attribute__((__used__)) static constexpr auto " ENTRY_NAME
/* A static variable of a kernel that holds its launch bound. */
#define BOUND_NAME "__reel_bound"

/* Every line stays where it was. REEL_COMPILE_FAILED names a feature that the CPU device lacks. */
reel_status rl_translate(const struct tokens *tokens, char **out);

/* If the compiler's log tells of a library that the CPU device lacks, that library; else NULL. */
const char *rl_missing_library(const char *log);

#endif
