/* The only way in which the library prints. Safe from any thread, and needs no allocation. */
#pragma once
#include <pthread.h>
#include <stdarg.h>
#include <tickwell/embed.h>

struct logger {
    tw_log_fn *sink;
    void *data;
    tw_log_level least;
    pthread_mutex_t lock;
};

/* A null sink writes to stderr. */
void logger_init(struct logger *logger, tw_log_fn *sink, void *data, tw_log_level least);
void logger_redirect(struct logger *logger, tw_log_fn *sink, void *data);
void logger_free(struct logger *logger);

/* `source` is a plugin's name, or null for the host. Control characters are escaped. */
void log_line(struct logger *logger, tw_log_level level, const char *source, const char *format,
              ...) TW_PRINTF(4, 5);
void log_list(struct logger *logger, tw_log_level level, const char *source, const char *format,
              va_list arguments) TW_PRINTF(4, 0);
