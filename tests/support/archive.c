#include "tests/support/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include "tests/support/check.h"

void write_archive(const char *path, const char *format, const char *filter,
                   const char *const *members) {
    struct archive *archive = archive_write_new();
    assert_int_equal(archive_write_set_format_by_name(archive, format), ARCHIVE_OK);
    if (filter)
        assert_int_equal(archive_write_add_filter_by_name(archive, filter), ARCHIVE_OK);
    if (filter && !strcmp(filter, "xz"))
        archive_write_set_options(archive, "compression-level=0");
    assert_int_equal(archive_write_open_filename(archive, path), ARCHIVE_OK);
    for (; *members; members += 2) {
        size_t size = strlen(members[1]);
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members[0]);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)size);
        assert_int_equal(archive_write_header(archive, entry), ARCHIVE_OK);
        assert_int_equal(archive_write_data(archive, members[1], size), size);
        archive_entry_free(entry);
    }
    assert_int_equal(archive_write_free(archive), ARCHIVE_OK);
}
