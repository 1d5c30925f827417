/* Runs a launch: its blocks one after another, and a block's threads in turns. */
#include "machine.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>

enum { MOST_THREADS = 1024, DEFAULT_STEP_LIMIT = 100000000 };

void vm_stop(const struct thread *thread, const char *format, ...) {
    char why[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    const uint32_t *block = thread->machine->block;
    struct ptx_span text = thread->step ? thread->step->source->mnemonic.text : rl_span_of("the start");
    vm_fail("%s, at %.*s, in thread %u of block (%u, %u, %u)", why, (int)rl_span_length(text), text.start,
            thread->index, block[0], block[1], block[2]);
    fesetround(FE_TONEAREST);
    longjmp(thread->machine->on_failure, 1);
}

static void take_step(struct thread *thread) {
    struct frame *frame = thread->frame;
    if (frame->next == frame->function->body.instructions.count) {
        vm_return(thread);
        return;
    }
    const struct step *step = thread->step = &frame->function->steps[frame->next++];
    const struct ptx_instruction *source = step->source;
    if (!thread->machine->steps_left--) vm_stop(thread, "the step limit is reached");
    if (source->guard != PTX_NONE && (frame->registers[source->guard] != 0) == source->guard_is_negated) return;
    if (!step->rule) vm_stop(thread, "the instruction is not known");
    if (step->rounding != FE_TONEAREST) fesetround(step->rounding);
    step->rule->run(thread, step);
    if (step->rounding != FE_TONEAREST) fesetround(FE_TONEAREST);
}

/* Gives each thread that can run a turn. False if none could. */
static bool run_round(struct machine *machine) {
    bool has_run = false;
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        struct thread *thread = &machine->threads[machine->launch->is_reversed ? machine->thread_count - 1 - i : i];
        if (thread->state == YIELDED) thread->state = RUNNING;
        has_run |= thread->state == RUNNING;
        while (thread->state == RUNNING) take_step(thread);
    }
    return has_run;
}

static void run_block(struct machine *machine, const struct function *kernel) {
    memset(machine->barriers, 0, sizeof machine->barriers);
    vm_clear_shared(machine);
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        machine->threads[i] = (struct thread){.machine = machine, .index = i};
        vm_enter(&machine->threads[i], kernel);
    }
    while (run_round(machine)) vm_release(machine);
    for (uint32_t i = 0; i < machine->thread_count; i++)
        if (machine->threads[i].state != EXITED) vm_stop(&machine->threads[i], "the block is in a deadlock");
}

static void run_grid(struct machine *machine, const struct function *kernel) {
    const uint32_t *grid = machine->launch->grid;
    uint64_t count = (uint64_t)grid[0] * grid[1] * grid[2];
    for (uint64_t i = 0; i < count; i++) {
        uint64_t block = machine->launch->is_reversed ? count - 1 - i : i;
        machine->block[0] = (uint32_t)(block % grid[0]);
        machine->block[1] = (uint32_t)(block / grid[0] % grid[1]);
        machine->block[2] = (uint32_t)(block / grid[0] / grid[1]);
        run_block(machine, kernel);
    }
}

static bool try_grid(struct machine *machine, const struct function *kernel) {
    if (setjmp(machine->on_failure)) return false;
    run_grid(machine, kernel);
    return true;
}

bool interpreter_run(struct interpreter_module *module, const struct interpreter_launch *launch) {
    uint32_t index = rl_ptx_find_function(&module->outline, rl_span_of(launch->kernel));
    if (index == PTX_NONE || !module->outline.functions.items[index].is_kernel)
        return vm_fail("there is no kernel %s", launch->kernel);
    const struct function *kernel = vm_function(module, index);
    if (!kernel) return false;
    if (launch->parameter_bytes != kernel->parameter_bytes)
        return vm_fail("%s takes %u bytes of parameters, not %zu", launch->kernel, kernel->parameter_bytes,
                       launch->parameter_bytes);
    uint64_t threads = (uint64_t)launch->block[0] * launch->block[1] * launch->block[2];
    if (!threads || threads > MOST_THREADS) return vm_fail("a block must have 1 to %d threads", MOST_THREADS);

    struct machine machine = {.module = module, .launch = launch, .thread_count = (uint32_t)threads};
    machine.steps_left = launch->step_limit ? launch->step_limit : DEFAULT_STEP_LIMIT;
    machine.threads = vm_allocate(threads, sizeof *machine.threads);
    bool has_finished = try_grid(&machine, kernel);
    for (uint32_t i = 0; i < threads; i++) vm_exit(&machine.threads[i]);
    free(machine.threads);
    free(machine.shared.items);
    free(machine.shared_variables.items);
    return has_finished;
}
