#include "kernels/cuda/loader.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool find_module(char *path, size_t size) {
    static const char *const folders[] = {".", "seqrec", "../seqrec", "../lib/seqrec"};
    Dl_info info;
    struct link_map *map = NULL;
    char self[PATH_MAX];
    if (!dladdr1(folders, &info, (void **)&map, RTLD_DL_LINKMAP) ||
        !realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", self))
        return false;
    const char *home = dirname(self);
    for (int64_t i = 0; i < SR_COUNT(folders); i++) {
        snprintf(path, size, "%s/%s/" SR_CUDA_MODULE_FILE, home, folders[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static sr_status load(const sr_cuda_module **module, const char *path, sr_error *error) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    *module = library ? dlsym(library, SR_CUDA_MODULE_SYMBOL) : NULL;
    if (!*module)
        return SR_FAIL(error, "cannot load the CUDA back end, which needs cuBLAS: %s", dlerror());
    if (strcmp((*module)->version, SEQREC_VERSION) != 0 ||
        (*module)->layout != SR_CUDA_MODULE_LAYOUT)
        return SR_FAIL(error, "%s belongs to another build of seqrec; build it again", path);
    return SR_OK;
}

sr_status sr_cuda_load(const sr_cuda_module **module, bool *has_driver, sr_error *error) {
    const char *named = secure_getenv("SEQREC_CUDA_MODULE");
    *has_driver = true;
    if (named && named[0])
        return load(module, named, error);
    *has_driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != NULL;
    if (!*has_driver)
        return SR_FAIL(error, "this machine has no NVIDIA driver (%s)", dlerror());
    char path[PATH_MAX + 64];
    if (!find_module(path, sizeof path))
        return SR_FAIL(error, "this build has no CUDA back end (" SR_CUDA_MODULE_FILE
                              "); install the CUDA Toolkit and build again");
    return load(module, path, error);
}
