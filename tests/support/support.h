/* What every Check suite shares: its main function and a folder for files. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <check.h>
#include <stddef.h>

/* Each test program defines this; the shared main runs it. */
Suite *test_suite(void);

/* The path of `name` in a folder that is empty when the running test first asks and is removed
 * when the program ends. The string lasts as long as the test. */
const char *test_path(const char *name);

/* Writes `text` to test_path(name) and returns that path. */
const char *test_write_file(const char *name, const char *text);

/* The same for `size` bytes of any kind. */
const char *test_write_bytes(const char *name, const void *bytes, size_t size);

/* The contents of the file at `path`, with a zero byte after them; the caller frees them.
 * `size` may be NULL. Fails the test if the file cannot be read. */
char *test_read_file(const char *path, size_t *size);

/* Copies the built plugin `name`, such as "motion.so", to test_path(name) and returns that path.
 * A test that reloads often must use such a copy: each load links every file beside the plugin,
 * and the build's folder has hundreds. */
const char *test_copy_plugin(const char *name);

/* Fails the test, showing both, unless `part` occurs in `text`. */
#define assert_contains(text, part) test_assert_contains((text), (part), __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *part, const char *file, int line);

#endif
