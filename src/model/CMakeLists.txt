spvrt_library(model FOLDERS view scalar PUBLIC spvrt_binary PRIVATE spvrt_cfg)
