/* Compressed files and archives for tests. */
#ifndef SEQREC_TESTS_ARCHIVE_H
#define SEQREC_TESTS_ARCHIVE_H

/* `format` and `filter` are libarchive's names: raw, zip or ustar; NULL, gzip, xz, zstd or bzip2.
 * `members` holds a name and a text for each, and then NULL. */
void write_archive(const char *path, const char *format, const char *filter,
                   const char *const *members);

#endif
