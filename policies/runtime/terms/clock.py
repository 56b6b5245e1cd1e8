"""Terms for the phases of the gait clock."""

from ....files.errors import InputError
from .term import Signal, TermContext, register_term


def _phase_numbers(context: TermContext) -> list[str]:
    if context.file.clock is None:
        raise InputError("the policy has no clock; add `clock: {period_s: ...}`")
    return [str(number) for number in range(len(context.file.clock.offsets))]


@register_term("clock")
def clock(context: TermContext) -> Signal:
    """The sine of each phase, then the cosine of each."""
    names = [f"{part}{number}" for part in ("sin", "cos") for number in _phase_numbers(context)]
    return Signal(names, lambda: context.phases)


@register_term("clock_sin")
def clock_sin(context: TermContext) -> Signal:
    """The sine of each phase."""
    names = _phase_numbers(context)
    return Signal(names, lambda: context.phases[: len(names)])


@register_term("clock_cos")
def clock_cos(context: TermContext) -> Signal:
    """The cosine of each phase."""
    names = _phase_numbers(context)
    return Signal(names, lambda: context.phases[len(names) :])


@register_term("clock_phase")
def clock_phase(context: TermContext) -> Signal:
    """Each phase, from 0 to 1."""
    return Signal(_phase_numbers(context), lambda: context.cycle_shares)
