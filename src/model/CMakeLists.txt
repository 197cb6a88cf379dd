spvrt_library(model FOLDERS view scalar lower PUBLIC spvrt_binary PRIVATE spvrt_cfg)
