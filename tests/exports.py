"""Builds, from real weights, the export folders that users bring."""

import json
import shutil
from pathlib import Path

import yaml

from surefoot.files.documents import read_yaml

RL_LAB = "unitreerobotics/unitree_rl_lab/deploy/robots/g1/config/policy/velocity/v0"
GO2_RL_LAB = "PMY9527/unitree_rl_lab/deploy/robots/go2/config/policy/velocity/v0"
GO2_URDF = "unitreerobotics/unitree_rl_gym/resources/robots/go2/urdf/go2.urdf"
ASIMOV = "Ishneet0710/humanoid-policy-viewer/public/examples/checkpoints/asimov"
ASIMOV_SLOTS = {
    "01": [0, 1, 6, 7, 12, 13, 14, 18, 19],
    "23": [2, 3, 8, 9, 15, 16, 20, 21],
    "45": [4, 5, 10, 11, 17, 22],
}


def copy_of(folder, name="run"):
    """A copy that can be changed, since the mirror is read-only."""
    shutil.copytree(folder, name, copy_function=shutil.copyfile)
    for path in (Path(name), *Path(name).rglob("*")):
        path.chmod(0o755)
    return Path(name)


def run_with_checkpoints(mirror, factors):
    """A real export, with an rsl_rl checkpoint for each step, whose weights it multiplies."""
    import onnx
    import torch  # It takes seconds, and most users of this module do without it.

    folder = copy_of(mirror / GO2_RL_LAB)
    tensors = onnx.load(folder / "exported/policy.onnx").graph.initializer
    weights = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in tensors}
    for step, factor in factors.items():
        scaled = {name: factor * values for name, values in weights.items()}
        torch.save({"model_state_dict": scaled, "iter": step}, folder / f"model_{step}.pt")
    (folder / "params/agent.yaml").write_text("policy: {activation: elu}")
    return folder


def edit(path, change):
    change(config := read_yaml(Path(path)))
    Path(path).write_text(yaml.safe_dump(config, sort_keys=False))


def asimov_folder(mirror, folder):
    """An older Asimov policy, with the env.yaml that Isaac Lab would have dumped for it."""
    settings = json.loads((mirror / ASIMOV / "asimov_velocity_policy.json").read_text())
    joints, motors = settings["policy_joint_names"], settings["dc_motor"]
    efforts = [motors["motors"][motor]["effort_limit"] for motor in motors["joint_motor_types"]]

    def per_joint(values):
        return dict(zip(joints, values, strict=True))

    terms = {
        "history_length": None,
        "base_ang_vel": {
            "func": "mdp:delayed_obs",
            "params": {"quantity": "base_ang_vel"},
            "scale": 0.25,
        },
        "projected_gravity": {"func": "mdp:projected_gravity", "params": {}},
        "command": {"func": "mdp:generated_commands", "params": {"command_name": "twist"}},
    }
    for kind, scale in (("joint_pos", None), ("joint_vel", 0.1)):
        for slot, indices in ASIMOV_SLOTS.items():
            selection = {"joint_names": [joints[i] for i in indices], "preserve_order": True}
            terms[f"{kind}_slot{slot}"] = {
                "func": f"mdp:{kind}_rel",
                "params": {"asset_cfg": selection},
                "scale": scale,
            }
    terms["actions"] = {"func": "mdp:last_action", "params": {}}
    actuators = {
        "joint_names_expr": [".*"],
        "stiffness": per_joint(settings["stiffness"]),
        "damping": per_joint(settings["damping"]),
        "effort_limit": per_joint(efforts),
        "min_delay": 0,
        "max_delay": 5,
    }
    start = {
        "pos": (0.0, 0.0, 0.604),
        "rot": (1.0, 0.0, 0.0, 0.0),
        "joint_pos": per_joint(settings["default_joint_pos"]),
    }
    action = {
        "joint_names": joints,
        "scale": per_joint(settings["action_scale"]),
        "preserve_order": True,
    }
    ranges = {"lin_vel_x": (-0.6, 0.8), "lin_vel_y": (-0.5, 0.5), "ang_vel_z": (-0.8, 0.8)}
    env = {
        "sim": {"dt": 0.005},
        "decimation": 4,
        "scene": {"robot": {"init_state": start, "actuators": {"all": actuators}}},
        "observations": {"policy": terms},
        "actions": {"joint_pos": action},
        "commands": {"twist": {"class_type": "mdp:UniformVelocityCommand", "ranges": ranges}},
    }
    folder.mkdir(parents=True)
    shutil.copyfile(mirror / ASIMOV / "policy.onnx", folder / "policy.onnx")
    (folder / "env.yaml").write_text(yaml.dump(env, sort_keys=False))  # With Python tags.
    return folder
