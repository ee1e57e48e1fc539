seqrec_folder(eval sr_models sr_features sr_cluster ZLIB::ZLIB)
