/* Allocates the fibers' stacks, and switches between them. Only fiber.c uses this. */
#ifndef PAIL_RUNTIME_FIBER_CONTEXT_H
#define PAIL_RUNTIME_FIBER_CONTEXT_H

typedef struct Context Context;

/* A context on a stack of its own that starts in `entry`, which must never return. */
Context *context_new(void (*entry)(void));

/* Stands for the calling thread's own stack. */
Context *context_new_for_thread(void);

void context_free(Context *context);

/* Leaves `from`, which is running, and returns when something switches back to it. */
void context_switch(Context *from, Context *to);

#endif
