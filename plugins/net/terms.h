/* What peers must agree on before they play: pairs of texts, to the end of a packet. */
#pragma once
#include "wire.h"

#include <tickwell.h>

enum { MESSAGE_SIZE = 900 };

void terms_write(tw_context *tw, struct packet *out);

/* Describes the first difference, or gives false. A fault in `joiner` fails that parser. */
bool terms_differ(const struct packet *listener, struct parser *joiner, char message[MESSAGE_SIZE]);
