/* Runs a fuzz target on the files that are named, with any compiler. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        puts(argv[i]);
        fflush(stdout);
        struct stat about;
        FILE *file = stat(argv[i], &about) == 0 ? fopen(argv[i], "rb") : NULL;
        if (!file)
            return 1;
        uint8_t *bytes = malloc((size_t)about.st_size);
        LLVMFuzzerTestOneInput(bytes, fread(bytes, 1, (size_t)about.st_size, file));
        free(bytes);
        fclose(file);
    }
    return argc < 2;
}
