/* A fast 64-bit hash, for tables, fingerprints and checksums. It is not cryptographic. Files keep
 * its values, so it must never change. */
#ifndef SEQREC_CORE_HASH_H
#define SEQREC_CORE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Pass one call's result as the next one's seed to hash several pieces. */
uint64_t sr_hash(uint64_t seed, const void *bytes, size_t size);

typedef struct sr_fingerprint {
    char text[17];
} sr_fingerprint;

/* A hash as records spell it: 16 hexadecimal digits. */
sr_fingerprint sr_hash_spell(uint64_t hash);

#endif
