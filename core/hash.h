/* A fast 64-bit hash, for tables, fingerprints and checksums. It is not cryptographic. Files keep
 * its values, so it must never change. */
#ifndef SEQREC_CORE_HASH_H
#define SEQREC_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Pass one call's result as the next one's seed to hash several pieces. */
uint64_t sr_hash(uint64_t seed, const void *bytes, size_t size);

#endif
