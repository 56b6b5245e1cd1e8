from surefoot.policies.importers import Export, Importer, register_importer


def read(export: Export) -> dict:
    """Returns the keys of a policy.yaml for a config of the Acme trainer."""
    config = export.config
    applied = ["acme_version", "joints", "stiffness", "damping", "climb_gain"]
    export.account_for(config, applied=applied, harmless=["rewards"], may_change="the observation")
    export.assume("action", "a scale of 0.25, as in every Acme task")
    export.robot_with(config["joints"])
    return {
        "joints": config["joints"],
        "kp": config["stiffness"],
        "kd": config["damping"],
        "action": {"scale": 0.25},
        "observation": [
            "gravity",
            {"term": "climb_rate", "params": {"gain": config["climb_gain"]}},
        ],
    }


register_importer(
    Importer(
        name="acme",
        title="Acme's run.yaml",
        recognises_config=lambda config: "acme_version" in config,
        read=read,
    )
)
