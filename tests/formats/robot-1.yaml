format: 1
extends: g1
name: weak_g1
torque_limit: {"*_knee_*": 100}
