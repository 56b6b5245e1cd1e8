from surefoot.policies import Signal, TermContext, register_term


@register_term("climb_rate")
def climb_rate(context: TermContext, gain: float = 1.0) -> Signal:
    """The base's upward speed in m/s, times `gain`."""
    return Signal(["z"], lambda: [gain * context.state.base_lin_vel_world[2]])
