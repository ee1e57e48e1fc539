seqrec_folder(study sr_train sr_ingest)
