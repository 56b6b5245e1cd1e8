"""Measures the figures in docs/validation.md: `python tools/log_figures.py FOLDER [PART...]`.

FOLDER holds the public logs as `<owner>/<repo>/<path>`. The parts are air, ground, known, motors
and hour. Every figure comes from the commands themselves.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from surefoot.files import assets
from surefoot.sim.robots import built_in_robot

AIR = "RX-00/sim2real-robot-identification/datasets/go2/traj_{}.pt"
GROUND = "aoqianz/rl_sar/src/rl_sar/models/go2_xzh/obs_2025{}.csv"
FAST = "lupinjia/genesis_lr/resources/sysid/20250617_motor_response_real_200Hz.csv"
FAST_MAP = """\
joints: model
rate_hz: 200
joint_pos: jpos{i}
joint_vel: jvel{i}
targets: jpos{i}_des
kp: kp
kd: kd
"""
FITTED_ON = ("0419_220426", "0419_220556")
GENTLE, VIOLENT = ("0424_195530", "0502_203445"), ("0424_173153", "0502_214551", "0502_214354")
KNOWN = {
    "armature": {"hip": 0.016, "thigh": 0.02, "calf": 0.03},
    "damping": {"hip": 0.2, "thigh": 0.12, "calf": 0.3},
    "friction_loss": {"hip": 0.35, "thigh": 0.3, "calf": 0.6},
    "strength": {"": 0.9},
    "delay_ms": {"": 7},
}
KNOWN_NOISE = {"joint_pos_rad": 0.0005, "joint_vel_rad_s": 0.04}
KP, KD, RATE_HZ = 25.0, 0.5, 200


def known_log(seconds: float) -> dict[str, np.ndarray]:
    """Returns a PACE-style log of a hanging Go2 with the `KNOWN` values, made in plain MuJoCo.

    Unlike a replay it has a welded base, its PD loop outside, a step of 1 ms and a queue for delay.
    """
    spec = mujoco.MjSpec.from_file(
        str(assets.fetch(built_in_robot("go2").file.downloads) / "go2.xml")
    )
    for part in (*(g for g in spec.geoms if g.meshname), *spec.meshes, *spec.keys, spec.joints[0]):
        spec.delete(part)
    model = spec.compile()
    model.opt.timestep = 0.001
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    model.dof_armature, model.dof_damping, model.dof_frictionloss = (
        np.tile(list(KNOWN[key].values()), 4) for key in ("armature", "damping", "friction_loss")
    )
    data, chance = mujoco.MjData(model), np.random.default_rng(0)
    mujoco.mj_setConst(model, data)
    times_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    waves = np.sin(2 * np.pi * (chance.uniform(0.5, 5, (2, 1, 12)) * times_s[:, None])).sum(axis=0)
    targets = np.tile((0, 0.8, -1.6), 4) + 0.12 * waves * np.clip(times_s - 1.5, 0, 1)[:, None]
    data.qpos, states, steps_in_a_row = targets[0], [], 1000 // RATE_HZ
    for step in range(len(times_s) * steps_in_a_row):
        if step % steps_in_a_row == 0:
            states.append((data.qpos.copy(), data.qvel.copy()))
        target = targets[max(step - KNOWN["delay_ms"][""], 0) // steps_in_a_row]
        data.ctrl = KNOWN["strength"][""] * (KP * (target - data.qpos) - KD * data.qvel)
        mujoco.mj_step(model, data)
    angles, speeds = np.swapaxes(states, 0, 1)
    return {
        "time": times_s,
        "dof_pos": chance.normal(angles, KNOWN_NOISE["joint_pos_rad"]),
        "dof_vel": chance.normal(speeds, KNOWN_NOISE["joint_vel_rad_s"]),
        "des_dof_pos": targets,
        "kp": np.full(12, KP),
        "kd": np.full(12, KD),
    }


def logs(*arguments: object) -> Any:
    """Runs `surefoot logs`, prints what a fit or an import cost, and returns its JSON."""
    command, started = [sys.executable, "-m", "surefoot.cli.main", "logs"], time.monotonic()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([*command, *map(str, arguments)], stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read())
        if arguments[0] != "compare":
            print(
                f"  {arguments[0]}: {time.monotonic() - started:.0f} s, "
                f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 977:.0f} MB"
            )
        return json.loads(out.read() or "null")


def errors_mrad(paths: list[Path], *flags: str) -> str:
    """Returns the joint error of each log."""
    found = logs("compare", *paths, *flags, "--json")["logs"]
    return ", ".join(f"{1000 * gap['joint_error_rad']:.1f}" for gap in found)


def _fit_and_test(name: str, fitted_on: list[Path], tests: dict[str, list[Path]]) -> None:
    logs("fit", *fitted_on, "--robot=go2", "-o", name, "--json")
    for title, paths in tests.items():
        stock, fitted = (errors_mrad(paths, f"--robot={robot}") for robot in ("go2", f"./{name}"))
        print(f"  {title}: stock {stock}; fitted {fitted} mrad")


def air(folder: Path) -> None:
    """Fits one log of a hanging Go2, and tests on another."""
    _fit_and_test("air", [folder / AIR.format(1)], {"traj_9": [folder / AIR.format(9)]})


def ground(folder: Path) -> None:
    """Fits two logs of a hopping Go2, and tests on five others."""
    fitted_on, gentle, violent = (
        [folder / GROUND.format(name) for name in names] for names in (FITTED_ON, GENTLE, VIOLENT)
    )
    _fit_and_test("ground", fitted_on, {"gentle": gentle, "violent": violent})


def known(_: Path) -> None:
    """Fits a simulated log, whose values are known."""
    np.savez("known.npz", allow_pickle=False, **known_log(20))
    fit = logs("fit", "known.npz", "--robot=go2", "-o", "known", "--json")
    for value in fit["values"]:
        truth = KNOWN[value["key"]][value["group"]]
        name, share = f"{value['key']} {value['group']}", value["value"] / truth - 1
        print(f"  {name}: {value['value']} for {truth} ({share:+.1%}) {value['unsettled'] or ''}")
    print(f"  noise: {fit['noise']} for {KNOWN_NOISE}")


def motors(folder: Path) -> None:
    """Compares the built-in Go2's ideal and real motors with each group's logs."""
    Path("fast.yaml").write_text(FAST_MAP, encoding="utf-8")
    for paths, *flags in (
        ([folder / AIR.format(9)],),
        ([folder / AIR.format(0)],),
        ([folder / FAST], "--map=fast.yaml"),
        ([folder / GROUND.format(name) for name in (*GENTLE, *VIOLENT)],),
    ):
        ideal, real = (
            errors_mrad(paths, "--robot=go2", f"--motors={kind}", *flags)
            for kind in ("ideal", "real")
        )
        print(f"  {paths[0].name}: ideal {ideal}; real {real} mrad")


def hour(folder: Path) -> None:
    """Imports 6 and 60 minutes at 500 Hz, made of a real Go2's hops, with torques and an IMU."""
    rows = np.loadtxt(folder / GROUND.format(FITTED_ON[0]), delimiter=",", skiprows=1)
    then_s, now_s = 0.02075 * np.arange(len(rows)), np.arange(0, 17.4, 0.002)
    rows = np.column_stack([np.interp(now_s, then_s, column) for column in rows.T])
    stance = [0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1, -1.5, -0.1, 1, -1.5]
    angles, speeds = rows[:, 11:23] + stance, rows[:, 23:35] / 0.05
    targets = np.roll(0.1 * rows[:, 35:47], -5, axis=0) + stance
    signals = {"joint_pos": angles, "joint_vel": speeds, "targets": targets}
    signals |= {
        "torque": 30 * (targets - angles),
        "gyro": 4 * rows[:, 2:5],
        "gravity": rows[:, 5:8],
    }
    keys = {key: f"{key}_{{i}}" for key in signals}
    keys |= {"joints": "model", "rate_hz": 500, "kp": 30, "kd": 1.5}
    Path("long.yaml").write_text(json.dumps(keys), encoding="utf-8")
    names = [f"{key}_{i}" for key, values in signals.items() for i in range(values.shape[1])]
    for minutes in (6, 60):
        with Path("long.csv").open("w", encoding="utf-8") as file:
            print(",".join(names), file=file)
            np.savetxt("lap.csv", np.hstack(list(signals.values())), "%.5g", ",")
            for _ in range(round(60 * minutes / 17.4)):
                file.write(Path("lap.csv").read_text(encoding="utf-8"))
        print(f"  {minutes} minutes")
        logs("import", "long.csv", "--robot=go2", "--map=long.yaml", "-o", "long.mcap")


def main(folder: str, *names: str) -> None:
    """Measures some parts, or all, in a scratch folder."""
    parts = {part.__name__: part for part in (air, ground, known, motors, hour)}
    samples = Path(folder).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in names or parts:
            print(name, flush=True)
            parts[name](samples)


if __name__ == "__main__":
    main(*sys.argv[1:])
