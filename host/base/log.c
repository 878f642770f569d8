#include "base/log.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum { LINE_SIZE = 4096, ESCAPE_SIZE = 4 };

/* The host's errors start with their place, as a compiler's do, so that editors can jump there. */
static void write_to_stderr(void *data, tw_log_level level, const char *source, const char *message)
{
    const char *label = level == TW_WARNING ? "warning: " : "";

    (void)data;
    if (source)
        (void)fprintf(stderr, "%s: %s%s\n", source, level == TW_ERROR ? "error: " : label, message);
    else
        (void)fprintf(stderr, "%s%s\n", label, message);
}

void logger_init(struct logger *logger, tw_log_fn *sink, void *data, tw_log_level least)
{
    *logger = (struct logger){.sink = sink ? sink : write_to_stderr, .data = data, .least = least};
    pthread_mutex_init(&logger->lock, NULL);
}

void logger_redirect(struct logger *logger, tw_log_fn *sink, void *data)
{
    pthread_mutex_lock(&logger->lock);
    logger->sink = sink;
    logger->data = data;
    pthread_mutex_unlock(&logger->lock);
}

void logger_free(struct logger *logger)
{
    pthread_mutex_destroy(&logger->lock);
}

static void escape(char *out, const char *line)
{
    for (const char *in = line; *in;) {
        const size_t control = text_control_length(in);

        in += control;
        if (control)
            out += snprintf(out, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)in[-1]);
        else
            *out++ = *in++;
    }
    *out = '\0';
}

void log_list(struct logger *logger, tw_log_level level, const char *source, const char *format,
              va_list arguments)
{
    char line[LINE_SIZE] = "";
    char escaped[LINE_SIZE * ESCAPE_SIZE];

    if (level < logger->least)
        return;
    if (vsnprintf(line, sizeof line, format, arguments) >= LINE_SIZE)
        memcpy(line + LINE_SIZE - sizeof "...", "...", sizeof "...");

    const size_t length = strlen(line);
    if (length && line[length - 1] == '\n')
        line[length - 1] = '\0';
    escape(escaped, line);
    pthread_mutex_lock(&logger->lock);
    logger->sink(logger->data, level, source, escaped);
    pthread_mutex_unlock(&logger->lock);
}

void log_line(struct logger *logger, tw_log_level level, const char *source, const char *format,
              ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_list(logger, level, source, format, arguments);
    va_end(arguments);
}
