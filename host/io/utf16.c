#include "io/utf16.h"

#include <iconv.h>

enum { LONGEST_CHARACTER = 4 };

/* Known by its BOM, which begins one of UTF-32 too, or else by the zero halves of its first two
 * characters. */
static const char *encoding_of(const char *start, size_t size)
{
    if (size >= 2 && !memcmp(start, "\xFF\xFE", 2))
        return size >= 4 && !start[2] && !start[3] ? NULL : "UTF-16LE";
    if (size >= 2 && !memcmp(start, "\xFE\xFF", 2))
        return "UTF-16BE";
    if (size >= 4 && start[0] && !start[1] && start[2] && !start[3])
        return "UTF-16LE";
    if (size >= 4 && !start[0] && start[1] && !start[2] && start[3])
        return "UTF-16BE";
    return NULL;
}

struct utf16_reader utf16_begin(const char *name, const byte_array *start)
{
    return (struct utf16_reader){name, encoding_of(start->items, start->count), .line = 1};
}

static void count_lines(struct utf16_reader *reader, const byte_array *text)
{
    for (size_t i = 0; i < text->count; i++) {
        const char byte = text->items[i];

        reader->line += byte == '\r' || (byte == '\n' && !reader->is_after_return);
        reader->is_after_return = byte == '\r';
    }
}

tw_status utf16_convert(struct utf16_reader *reader, char *bytes, size_t size, bool are_last,
                        byte_array *text, struct error *error)
{
    size_t unread = size, room = size / 2 * 3;

    if (!array_reserve(text, room + 1))
        return error_no_memory(error);

    char *out = text->items;
    iconv_t converter = iconv_open("UTF-8", reader->encoding);
    if ((intptr_t)converter == -1)
        return error_set(error, TW_BAD_INPUT,
                         "%s: is UTF-16 and this system cannot convert that; save it as UTF-8",
                         reader->name);
    iconv(converter, &bytes, &unread, &out, &room);
    iconv_close(converter);
    text->count = (size_t)(out - text->items);
    reader->offset += size - unread;
    count_lines(reader, text);
    if (are_last ? unread > 0 : unread >= LONGEST_CHARACTER)
        return error_set(error, TW_BAD_INPUT,
                         "%s:%zu: is UTF-16 that is damaged or cut short; save it as UTF-8",
                         reader->name, reader->line);
    return TW_OK;
}
