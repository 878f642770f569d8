#include "run/backtrace.h"

#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FRAMES = 32, LINE_SIZE = 1024 };

void backtrace_prepare(void)
{
    void *frame = NULL;

    backtrace(&frame, 1); /* loads the unwinder */
}

void backtrace_say(int descriptor, const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    size_t length = 0;

    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        memset(line + length, '?', text_control_length(line + length));
    line[length] = '\n';
    (void)!write(descriptor, line, length + 1);
}

/* Asks addr2line for "function at file:line". It answers on stdout, which is redirected here
 * because posix_spawn's own means of doing that allocate. */
static bool look_up(const char *file, const char *offset, char answer[LINE_SIZE])
{
    static const char *const noise[] = {" at ??", " (discriminator"};
    const char *const words[] = {"addr2line", "-Cfp", "-e", file, offset, NULL};
    int ends[2];
    pid_t child = 0;
    ssize_t length = 0;

    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        return false;
    if (dup2(ends[1], STDOUT_FILENO) >= 0 &&
        !posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ)) {
        waitpid(child, NULL, 0);
        length = read(ends[0], answer, LINE_SIZE - 1);
    }
    close(ends[0]);
    close(ends[1]);
    answer[length > 0 ? length : 0] = '\0';
    answer[strcspn(answer, "\n")] = '\0';

    for (size_t i = 0; i < COUNT_OF(noise); i++) {
        char *start = strstr(answer, noise[i]);

        if (start)
            *start = '\0';
    }
    return answer[0] && answer[0] != '?';
}

static void print_frame(int descriptor, int number, const char *address)
{
    char offset[32];
    char place[LINE_SIZE];
    char program[32];
    Dl_info info;
    struct link_map *object = NULL;

    if (!dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) || !object) {
        backtrace_say(descriptor, "  #%-2d %p, in no loaded code", number, (const void *)address);
        return;
    }
    (void)snprintf(offset, sizeof offset, "0x%zx", (size_t)((uintptr_t)address - object->l_addr));
    (void)snprintf(program, sizeof program, "/proc/%ld/exe", (long)getpid());

    const char *file = *object->l_name ? object->l_name : program;
    const bool found = !access(file, R_OK) && look_up(file, offset, place);
    const char *symbol = info.dli_sname ? info.dli_sname : "?";
    backtrace_say(descriptor, "  #%-2d %s (%s+%s)", number, found ? place : symbol, info.dli_fname,
                  offset);
}

static void print_frames(int descriptor, const void *handler_return)
{
    void *frames[MOST_FRAMES];
    const int count = backtrace(frames, MOST_FRAMES);
    int first = 0;

    for (int i = 0; i < count && !first; i++) {
        if (frames[i] == handler_return)
            first = i + 1;
    }
    for (int i = first; i < count; i++) {
        const int number = i - first;

        /* All but the first are return addresses, which may lie on the line after the call. */
        print_frame(descriptor, number, (const char *)frames[i] - (number > 0));
        while (i + 1 < count && frames[i + 1] == frames[i])
            i++;
        if (i - first > number)
            backtrace_say(descriptor, "      the same, %d more times", i - first - number);
    }
    if (count == MOST_FRAMES)
        backtrace_say(descriptor, "  ...");
}

/* After a call through a bad pointer there is no code to unwind from, so the walk starts at the
 * call. The registers are put back for the core dump. */
void backtrace_print(int descriptor, const siginfo_t *fault, ucontext_t *context,
                     const void *handler_return)
{
#ifdef __x86_64__
    greg_t *registers = context->uc_mcontext.gregs;

    if (fault->si_signo == SIGSEGV && fault->si_code > 0 &&
        (greg_t)fault->si_addr == registers[REG_RIP]) {
        const mcontext_t original = context->uc_mcontext;

        backtrace_say(descriptor, "  a call to 0x%zx, where there is no code",
                      (size_t)fault->si_addr);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the stack pointer */
        registers[REG_RIP] = *(const greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += sizeof(greg_t);
        print_frames(descriptor, handler_return);
        context->uc_mcontext = original;
        return;
    }
#else
    (void)fault;
    (void)context;
#endif
    print_frames(descriptor, handler_return);
}
