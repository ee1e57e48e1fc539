#include "core/module.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/memory.h"

bool sr_module_find(sr_module_path *path, const char *file) {
    static const char *const folders[] = {".", "seqrec", "../seqrec", "../lib/seqrec"};
    Dl_info info;
    struct link_map *map = NULL;
    char self[PATH_MAX];
    if (!dladdr1(folders, &info, (void **)&map, RTLD_DL_LINKMAP) ||
        !realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", self))
        return false;
    const char *home = dirname(self);
    for (int64_t i = 0; i < SR_COUNT(folders); i++) {
        snprintf(path->text, sizeof path->text, "%s/%s/%s", home, folders[i], file);
        if (access(path->text, F_OK) == 0)
            return true;
    }
    return false;
}
