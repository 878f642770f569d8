#include "json_text.h"

#include <locale.h>
#include <stdlib.h>

/* Returns the thread's locale for leave_plain_locale, or zero without memory. */
static locale_t enter_plain_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);

    return plain ? uselocale(plain) : (locale_t)0;
}

static void leave_plain_locale(locale_t earlier)
{
    freelocale(uselocale(earlier));
}

json_t *json_text_read(const char *text, size_t size, size_t flags, json_error_t *error)
{
    locale_t earlier = enter_plain_locale();

    if (!earlier) {
        *error = (json_error_t){.text = "out of memory"};
        return NULL;
    }

    json_t *json = json_loadb(text, size, flags, error);
    leave_plain_locale(earlier);
    return json;
}

char *json_text_write(const json_t *json, size_t *size)
{
    const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(6);
    locale_t earlier = enter_plain_locale();

    if (!earlier)
        return NULL;
    *size = json_dumpb(json, NULL, 0, flags);

    char *text = *size ? malloc(*size) : NULL;
    if (text && json_dumpb(json, text, *size, flags) != *size) {
        free(text);
        text = NULL;
    }
    leave_plain_locale(earlier);
    return text;
}
