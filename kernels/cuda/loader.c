#include "kernels/cuda/loader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/module.h"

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
    sr_module_path path;
    if (!sr_module_find(&path, SR_CUDA_MODULE_FILE))
        return SR_FAIL(error, "this build has no CUDA back end (" SR_CUDA_MODULE_FILE
                              "); install the CUDA Toolkit and build again");
    return load(module, path.text, error);
}
