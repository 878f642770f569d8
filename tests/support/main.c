/* Runs a program's suite and reports each case in TAP. */
#include "support/files.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void test_assert_contains(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(text && strstr(text, part), "%s:%d: no \"%s\" in \"%.2000s\"", file, line, part,
                  text ? text : "(null)");
}

int main(void)
{
    /* Check's own limit of 4 seconds is a timing assertion on a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    setenv("TICKWELL_PLUGIN_PATH", TEST_PLUGIN_DIR, 0);
    if (!test_files_open()) {
        perror("cannot make a temporary folder");
        return EXIT_FAILURE;
    }

    SRunner *runner = srunner_create(test_suite());

    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);

    const int failed = srunner_ntests_failed(runner);

    srunner_free(runner);
    test_files_close();
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
