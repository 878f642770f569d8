/* A second stack for a thread, on which the overflow of its first can be reported. */
#pragma once

struct signal_stack {
    char bytes[128 * 1024];
};

/* Lends it to this thread, unless that has one. Take it back before it goes out of scope. */
void signal_stack_lend(struct signal_stack *stack);
void signal_stack_take_back(const struct signal_stack *stack);
