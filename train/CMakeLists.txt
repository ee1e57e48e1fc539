seqrec_folder(train sr_eval)
