#include "base/signal_stack.h"

#include <signal.h>
#include <stddef.h>

void signal_stack_lend(struct signal_stack *stack)
{
    stack_t present;

    if (!sigaltstack(NULL, &present) && (present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = stack->bytes, .ss_size = sizeof stack->bytes}, NULL);
}

void signal_stack_take_back(const struct signal_stack *stack)
{
    stack_t present;

    if (!sigaltstack(NULL, &present) && present.ss_sp == stack->bytes)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
