seqrec_folder(features sr_datasets)
