spvrt_library(model FOLDERS view scalar lower contract PUBLIC spvrt_binary PRIVATE spvrt_cfg)
