#include "tests/support/command.h"

#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMMAND_SIZE = 16384 };

static char scratch[PATH_MAX], launcher[PATH_MAX];
static char *last_out, *last_err;

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/seqrec-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int scratch_leave(void **state) {
    (void)state;
    launch_with("");
    return chdir("/") || nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file)
        fail_with("cannot write %s", path);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file)
        fail_with("cannot read %s", path);
    fseek(file, 0, SEEK_END);
    size_t length = (size_t)ftell(file);
    rewind(file);
    char *contents = calloc(length + 1, 1);
    assert_int_equal(fread(contents, 1, length, file), length);
    fclose(file);
    if (size)
        *size = length;
    return contents;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool files_equal(const char *a, const char *b) {
    size_t a_size, b_size;
    char *a_bytes = read_file(a, &a_size), *b_bytes = read_file(b, &b_size);
    bool equal = a_size == b_size && memcmp(a_bytes, b_bytes, a_size) == 0;
    free(a_bytes);
    free(b_bytes);
    return equal;
}

void launch_with(const char *words) {
    snprintf(launcher, sizeof launcher, "%s", words);
}

static pid_t spawn(const char *log, const char *suffix, const char *format, va_list arguments) {
    char text[COMMAND_SIZE], line[2 * COMMAND_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    snprintf(line, sizeof line, "exec >%s.out 2>%s.err %s '%s' %s %s", log, log, launcher,
             SEQREC_COMMAND, text, suffix);
    char *shell[] = {"sh", "-c", line, NULL};
    pid_t process;
    assert_int_equal(posix_spawnp(&process, "sh", NULL, NULL, shell, environ), 0);
    return process;
}

int finish_seqrec(pid_t process) {
    int status;
    assert_int_equal(waitpid(process, &status, 0), process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static outcome run(bool must_succeed, const char *suffix, const char *format, va_list arguments) {
    int status = finish_seqrec(spawn(".run", suffix, format, arguments));
    free(last_out);
    free(last_err);
    last_out = read_file(".run.out", NULL);
    last_err = read_file(".run.err", NULL);
    unlink(".run.out");
    unlink(".run.err");
    /* A sanitizer exits with 1 too, which must not pass for a clean refusal. */
    if ((must_succeed && status != 0) || strstr(last_err, "Sanitizer") ||
        strstr(last_err, "runtime error:"))
        fail_with("seqrec %s: exit %d: %s", format, status, last_err);
    return (outcome){status, last_out, last_err};
}

outcome run_seqrec(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    outcome result = run(false, "", format, arguments);
    va_end(arguments);
    return result;
}

outcome run_ok(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    outcome result = run(true, "", format, arguments);
    va_end(arguments);
    return result;
}

json_t *run_json(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    outcome result = run(true, "--json", format, arguments);
    va_end(arguments);
    json_t *value = json_loads(result.out, 0, NULL);
    if (!value)
        fail_with("not JSON: %s", result.out);
    return value;
}

pid_t start_seqrec(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    pid_t process = spawn("started", "", format, arguments);
    va_end(arguments);
    return process;
}

const char *real_data(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("SEQREC_DATA");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "", name);
    if (!folder || !file_exists(path))
        skip();
    return path;
}
