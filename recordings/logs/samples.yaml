# Logs of real robots that can be named in place of a file. They are downloaded on first use.
go2_hops: # A Go2 that hops away from an obstacle. From aoqianz/rl_sar, under Apache-2.0.
  robot: go2
  file: obs_20250502_214551.csv
  downloads:
    - urls:
        - https://raw.githubusercontent.com/aoqianz/rl_sar/7ab7280180f7aaa207ebc821f8640a3ff8f8f8dd/src/rl_sar/models/go2_xzh/
      files:
        obs_20250502_214551.csv: e0ebc37aac96caab2d1b9860083dbc9491712e75a0f571546f65521e1a13ed16
    - urls:
        - https://raw.githubusercontent.com/aoqianz/rl_sar/fec05971f0cb92a7022edf2ca3e16d961819e46a/src/rl_sar/models/go2_xzh/
      files:
        config.yaml: c9958dfcac02b1397c06e8aa7e61696da00b82b86a9d6cff99502a344fc34217
