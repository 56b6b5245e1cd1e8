# Logs of real robots that can be named in place of a file. They are downloaded on first use.
go2_hops: # A Go2 that hops away from an obstacle. From aoqianz/rl_sar, under Apache-2.0.
  robot: go2
  file: obs_20250424_173153.csv
  downloads:
    - urls:
        - https://raw.githubusercontent.com/aoqianz/rl_sar/7ab7280180f7aaa207ebc821f8640a3ff8f8f8dd/src/rl_sar/models/go2_xzh/
      files:
        obs_20250424_173153.csv: 953e3766de99f675dc5f5f8acaf0156b16e2a7629eb47e49875d9043966b6b88
    - urls:
        - https://raw.githubusercontent.com/aoqianz/rl_sar/fec05971f0cb92a7022edf2ca3e16d961819e46a/src/rl_sar/models/go2_xzh/
      files:
        config.yaml: c9958dfcac02b1397c06e8aa7e61696da00b82b86a9d6cff99502a344fc34217
