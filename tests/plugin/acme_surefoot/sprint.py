from surefoot.bench import Case, Suite
from surefoot.sim import Robot, ScriptPlan


class Sprint(Suite):
    """Walking straight ahead for three seconds."""

    kind: str = "sprint"
    speed: float = 1.0
    """The commanded speed, in m/s."""

    def task(self, case: Case, robot: Robot) -> ScriptPlan:
        commands = [(0, self.speed, 0, 0)]  # Time, vx, vy and wz.
        return ScriptPlan(duration_s=3, commands=commands, seed=case.seed, joint_noise_rad=0.02)
