seqrec_folder(kernels sr_core OpenMP::OpenMP_C)
