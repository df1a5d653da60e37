/*
 * On x86-64 the switch is a few instructions. Elsewhere it is swapcontext, which also makes a
 * system call for the signal mask. The sanitizers are told of each switch.
 */
#include "runtime/fiber_context.h"

#include "runtime/memory.h"

#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define WITH_ADDRESS_SANITIZER 1
#endif
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define WITH_THREAD_SANITIZER 1
#include <sanitizer/tsan_interface.h>
#endif

enum {
    STACK_SIZE = 512 * KIB, /* only the pages that are touched take memory */
    GUARD_SIZE = 64 * KIB,  /* a whole number of pages on every platform */
};

struct Context {
    void (*entry)(void);
    uint8_t *mapping; /* NULL for a thread's own stack */
    const void *stack;
    size_t stack_size;
    void *sanitizer_state;
#ifdef __x86_64__
    void *stack_pointer;
#else
    ucontext_t registers;
#endif
};

static _Thread_local Context *leaving;
static _Thread_local Context *entering;

static void announce_departure(Context *from, Context *to)
{
    leaving = from;
    entering = to;
#ifdef WITH_ADDRESS_SANITIZER
    __sanitizer_start_switch_fiber(&from->sanitizer_state, to->stack, to->stack_size);
#endif
}

static void announce_arrival(void)
{
#ifdef WITH_ADDRESS_SANITIZER
    __sanitizer_finish_switch_fiber(entering->sanitizer_state, &leaving->stack,
                                    &leaving->stack_size);
#endif
}

static void start(void)
{
    announce_arrival();
    entering->entry();
    abort();
}

#ifdef __x86_64__

enum { SAVED_REGISTERS = 6 };

void context_swap_stacks(void **save_to, void *load_from);

__asm__(".pushsection .text\n"
        ".globl context_swap_stacks\n"
        ".type context_swap_stacks, @function\n"
        "context_swap_stacks:\n"
        "    pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15\n"
        "    movq %rsp, (%rdi)\n"
        "    movq %rsi, %rsp\n"
        "    popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp\n"
        "    ret\n"
        ".size context_swap_stacks, . - context_swap_stacks\n"
        ".popsection\n");

/* Lays the stack out as if `start` had been called and had then called the swap. */
static void prepare_stack(Context *context)
{
    uintptr_t *top = (uintptr_t *)(context->mapping + GUARD_SIZE + STACK_SIZE);

    top[-2] = (uintptr_t)start;
    context->stack_pointer = top - 2 - SAVED_REGISTERS;
}

static void swap(Context *from, Context *to)
{
    context_swap_stacks(&from->stack_pointer, to->stack_pointer);
}

#else

static void prepare_stack(Context *context)
{
    getcontext(&context->registers);
    context->registers.uc_stack.ss_sp = context->mapping + GUARD_SIZE;
    context->registers.uc_stack.ss_size = STACK_SIZE;
    makecontext(&context->registers, start, 0);
}

static void swap(Context *from, Context *to)
{
    swapcontext(&from->registers, &to->registers);
}

#endif

Context *context_new(void (*entry)(void))
{
    Context *context = memory_new(1, sizeof *context);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK;

    context->mapping = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (context->mapping == MAP_FAILED || mprotect(context->mapping, GUARD_SIZE, PROT_NONE) != 0) {
        memory_exhausted();
    }
    context->entry = entry;
    context->stack = context->mapping + GUARD_SIZE;
    context->stack_size = STACK_SIZE;
    prepare_stack(context);
#ifdef WITH_THREAD_SANITIZER
    context->sanitizer_state = __tsan_create_fiber(0);
#endif
    return context;
}

Context *context_new_for_thread(void)
{
    Context *context = memory_new(1, sizeof *context);

#ifdef WITH_THREAD_SANITIZER
    context->sanitizer_state = __tsan_get_current_fiber();
#endif
    return context;
}

void context_free(Context *context)
{
    if (context->mapping != NULL) {
#ifdef WITH_THREAD_SANITIZER
        __tsan_destroy_fiber(context->sanitizer_state);
#endif
        ASAN_UNPOISON_MEMORY_REGION(context->stack, context->stack_size);
        munmap(context->mapping, GUARD_SIZE + STACK_SIZE);
    }
    free(context);
}

void context_switch(Context *from, Context *to)
{
    announce_departure(from, to);
#ifdef WITH_THREAD_SANITIZER
    __tsan_switch_to_fiber(to->sanitizer_state, 0);
#endif
    swap(from, to);
    announce_arrival();
}
