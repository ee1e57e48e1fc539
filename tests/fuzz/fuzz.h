/* What the fuzz targets share. */
#ifndef SEQREC_TESTS_FUZZ_H
#define SEQREC_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the path of a file in memory that holds the bytes until the next call. */
const char *memory_file(const void *bytes, size_t size);

#endif
