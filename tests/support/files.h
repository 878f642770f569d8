/* The folder that holds every test's files, for the shared main. */
#ifndef TESTS_SUPPORT_FILES_H
#define TESTS_SUPPORT_FILES_H

#include <stdbool.h>

bool test_files_open(void);
void test_files_close(void);

#endif
