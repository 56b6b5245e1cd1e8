"""A deploy program as a policy: Surefoot is its robot, on the protocol of Unitree's SDK 2."""
