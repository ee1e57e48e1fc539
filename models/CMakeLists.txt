seqrec_folder(models sr_kernels)
