seqrec_folder(eval sr_models sr_features ZLIB::ZLIB)
