#include "plugin/keeping.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct keeping keeping_wanted(void)
{
    const char *choice = secure_getenv("TICKWELL_KEEP_PLUGINS");

    if (choice && *choice) {
        const bool keep = strcmp(choice, "0") != 0;

        return (struct keeping){keep, keep};
    }

    /* valgrind reads a file when it is loaded, and forgets it when it is unloaded. LeakSanitizer
     * reads those that are loaded at the exit. perf, which sets this variable for the command that
     * it runs, reads them afterwards. */
    const char *preloaded = secure_getenv("LD_PRELOAD");
    const bool valgrind = preloaded && strstr(preloaded, "/vgpreload_");
    const bool perf = secure_getenv("PERF_BUILDID_DIR") != NULL;
    const bool sanitizer = dlsym(RTLD_DEFAULT, "__lsan_do_leak_check") != NULL;

    (void)dlerror();
    return (struct keeping){.code = valgrind || sanitizer, .files = perf || sanitizer};
}
