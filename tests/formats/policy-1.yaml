format: 1
extends: holosoma
name: softer
kp: {"*_knee_*": 90}
commands: {vx: [-0.5, 0.8]}
