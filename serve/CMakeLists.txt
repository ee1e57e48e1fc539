seqrec_folder(serve sr_models sr_features PkgConfig::microhttpd Threads::Threads)
