"""Seeded legged models that use the features of MJCF in which a copy could go wrong."""

import random

FLAGS = ["eulerdamp", "damper", "spring", "warmstart", "refsafe", "frictionloss", "limit"]
FLAGS += ["actuation", "sensor", "clampctrl", "filterparent", "equality", "gravity"]


def _contact(draw):
    options = {
        "condim": [1, 3, 4, 6],
        "priority": [0, 0, 1, 2],
        "friction": ["0.05", "0.6 0.02 0.001", "1.4"],
        "solref": ["0.01 1", "0.03 0.8"],
        "solimp": ["0.8 0.9 0.002"],
        "margin": [0.002],
    }
    return " ".join(f'{k}="{draw.choice(v)}"' for k, v in options.items() if draw.random() < 0.5)


def _rotor(draw):
    return draw.choice(["", "", 'armature="0.001" damping="0.02"', 'damping="0.01 0.002"'])


def _actuators(draw, joint, tendons):
    gear = f'gear="{draw.choice([1, 1, 6, -2])}" {_rotor(draw)}'
    kind = draw.choice(["motor", "two", "servos", "in_parent", "tendon", "filtered"])
    if kind == "tendon":
        limit = draw.choice(["", 'actuatorfrcrange="-4 4"'])
        coef = draw.choice([1, -0.5, 2])
        tendons.append(
            f'<fixed name="{joint}" {limit}><joint joint="{joint}" coef="{coef}"/></fixed>'
        )
    return {
        "motor": f'<motor joint="{joint}" ctrlrange="-9 9" {gear}/>',
        "two": 2 * f'<motor joint="{joint}" ctrlrange="-5 5" forcerange="-4 4" {gear}/>',
        "servos": f'<position joint="{joint}" kp="25" forcerange="-8 8" {gear}/>'
        f'<velocity joint="{joint}" kv="0.5" forcerange="-2 2"/>',
        "in_parent": f'<motor jointinparent="{joint}" ctrlrange="-7 7" {gear}/>',
        "tendon": f'<motor tendon="{joint}" ctrlrange="-6 6" {gear}/>',
        "filtered": f'<general joint="{joint}" gainprm="3" ctrlrange="-2 2" {gear}/>',
    }[kind]


def _extra_part(draw, leg, equalities, tendons):
    """Returns a body for the thigh, whose joints have no motor, and their number."""
    light = 'mass="0.03" contype="0" conaffinity="0"'
    rod = f'<geom type="capsule" fromto="0 0 0 0 0 -.2" size=".004" {light}/>'
    kind = draw.choice(["none", "linkage", "follower", "spring", "cable"])
    if kind == "none":
        return "", 0
    if kind == "linkage":
        equalities.append(f'<connect body1="{leg}_rod" body2="{leg}_shin" anchor="0 0 -.2"/>')
        inner = f'<body name="{leg}_rod" pos=".04 0 0"><joint name="{leg}_rod"/>{rod}</body>'
        return f'<body><joint name="{leg}_crank"/><geom size=".01" {light}/>{inner}</body>', 2
    if kind == "follower":
        equalities.append(f'<joint joint1="{leg}_rod" joint2="{leg}_knee" polycoef="0 0.5"/>')
    if kind == "cable":
        ends = f'<site site="{leg}_tip"/><geom geom="{leg}_pulley"/><site site="{leg}_top"/>'
        tendons.append(f'<spatial stiffness="40" damping="0.3" springlength="0.1">{ends}</spatial>')
    spring = 'stiffness="0.5" springref="0.2"' if kind == "spring" else ""
    tip = f'<site name="{leg}_tip" pos="0 0 -.2"/>'
    return f'<body pos="-.04 0 0"><joint name="{leg}_rod" {spring}/>{rod}{tip}</body>', 1


def generated_mjcf(seed):
    draw = random.Random(seed)
    legs, actuators, tendons, equalities, pairs, pose = [], [], [], [], [], []
    is_paired = draw.random() < 0.3
    for leg, (x, y) in zip("abcd", [(1, 1), (1, -1), (-1, 1), (-1, -1)], strict=True):
        extra, count = _extra_part(draw, leg, equalities, tendons)
        pose += [0] * (2 + count)
        bits = 'contype="0" conaffinity="0"' if is_paired and draw.random() < 0.7 else ""
        knee = draw.choice(["", 'stiffness="2"', 'frictionloss="0.1"', 'actuatorfrcrange="-3 3"'])
        legs.append(
            f"""<body name="{leg}_thigh" pos="{0.2 * x} {0.12 * y} 0">
            <joint name="{leg}_hip" range="-1.5 1.5"/><site name="{leg}_top" pos=".03 0 .02"/>
            <geom name="{leg}_pulley" pos="0 0 -.08" size=".02"
              mass="0" contype="0" conaffinity="0"/>
            <geom type="capsule" fromto="0 0 0 0 0 -.15" size=".02" mass="1"/>
            <body name="{leg}_shin" pos="0 0 -.2"><joint name="{leg}_knee" range="-2 .05" {knee}/>
            <geom type="capsule" fromto="0 0 0 0 0 -.15" size=".01" mass=".2"/>
            <geom name="{leg}_foot" pos="0 0 -.2" size=".02" mass=".05" {_contact(draw)} {bits}/>
            </body>{extra}</body>"""
        )
        actuators += [_actuators(draw, f"{leg}_{joint}", tendons) for joint in ("hip", "knee")]
        if is_paired:
            settings = f'condim="{draw.choice([3, 4, 6])}" friction="0.7 0.5" solref="0.012 1"'
            pairs.append(f'<pair geom1="{leg}_foot" geom2="ground" {settings}/>')
    draw.shuffle(actuators)
    flags = " ".join(f'{flag}="disable"' for flag in FLAGS if draw.random() < 0.15)
    solver = draw.choice(["", 'cone="elliptic" impratio="5"', 'noslip_iterations="2"'])
    air = draw.choice(["", "", 'density="1.2" viscosity="0.001" wind="3 0 0"'])
    floor = f'<geom name="ground" type="plane" size="0 0 1" {_contact(draw)}/>'
    key = f'<key name="home" qpos="0 0 .42 1 0 0 0 {" ".join(map(str, pose))}"/>'
    inertial = '<inertial pos="0 0 0" mass="5" diaginertia=".02 .1 .1"/>'
    return f"""<mujoco>
    <compiler angle="radian" inertiafromgeom="{draw.choice(["auto", "auto", "true"])}"/>
    <option {solver} {air}><flag {flags}/></option>
    <default><joint axis="0 1 0" armature="0.004" damping="{draw.choice([0, 0.1])}"/>
    <geom {_contact(draw)}/><general {_rotor(draw)}/></default>
    <worldbody>{floor if is_paired or draw.random() < 0.8 else ""}
    <body name="trunk" pos="0 0 .42"><freejoint/>{inertial}<geom type="box" size=".2 .06 .05"/>
    <geom pos=".2 0 .05" size=".05" contype="0" conaffinity="0"/>{"".join(legs)}</body></worldbody>
    <tendon>{"".join(tendons)}</tendon><equality>{"".join(equalities)}</equality>
    <contact>{"".join(pairs)}</contact><actuator>{"".join(actuators)}</actuator>
    <keyframe>{draw.choice(["", key])}</keyframe></mujoco>"""
