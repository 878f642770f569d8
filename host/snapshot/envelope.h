/* What surrounds a portable snapshot's contents, the same in every version of the format. */
#pragma once
#include "io/stream.h"

/* The line end shows when a transfer has treated the file as text. */
#define ENVELOPE_MAGIC "TWSNAP\r\n"

enum { SNAPSHOT_VERSION = 2, ENVELOPE_HEAD = 20, ENVELOPE_TAIL = 8 };

/* Call the first on an empty stream, and the second after the contents. */
void envelope_open(struct writer *writer);
void envelope_seal(struct writer *writer);

/* TW_BAD_INPUT if the bytes are no snapshot, or are cut short, damaged or newer. */
tw_status envelope_check(const char *bytes, size_t size, struct error *error);

/* Of bytes that have passed the check. */
uint32_t envelope_version(const char *bytes);
