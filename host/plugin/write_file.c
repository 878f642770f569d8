/* The file writer, for plugins. */
#include "context/context.h"
#include "io/output.h"

#include <tickwell/run.h>

tw_status tw_write_file(tw_context *tw, const char *path, const void *bytes, size_t size)
{
    struct error error;

    if (!path || (size && !bytes))
        return calls_misuse(context_calls(tw), __func__, "the path or the bytes are null");
    return output_write_file(path, bytes, size, &error) == TW_OK ? TW_OK
                                                                 : context_refuse(tw, &error);
}
