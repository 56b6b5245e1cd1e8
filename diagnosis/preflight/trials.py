"""The results of all of one policy's trials."""

from dataclasses import dataclass, field

from ..walker_trials import LEAST_SHARE
from .margins import Margin, MarginKey
from .pushes import LeastPush
from .routine import Conditions, Subject
from .runs import IdealRun, Load, RoutineRun
from .vibration import NoisyFall, Vibration
from .wiring import WiringCheck


@dataclass
class Trials:
    """The results of one policy's trials, as they come in."""

    subject: Subject
    conditions: Conditions
    """Of the imperfect robot."""
    wiring: WiringCheck | None = None
    ideal: RoutineRun | None = None
    imperfect: list[RoutineRun] = field(default_factory=list)
    vibration: Vibration | None = None
    noisy_fall: NoisyFall | None = None
    margins: dict[MarginKey, Margin] = field(default_factory=dict)
    pushes: list[LeastPush] = field(default_factory=list)
    lost: str = ""
    """Why a trial gave no result, if its process hung or crashed."""

    def add(
        self,
        result: IdealRun
        | RoutineRun
        | WiringCheck
        | Vibration
        | NoisyFall
        | Margin
        | LeastPush
        | None,
    ) -> None:
        """Takes in one result. The order in which they come makes no difference."""
        match result:
            case IdealRun():
                self.subject, self.ideal = self.subject._replace(step_s=result.step_s), result.run
            case RoutineRun():
                self.imperfect = sorted([*self.imperfect, result], key=lambda run: run.seed)
            case WiringCheck():
                self.wiring = result
            case Vibration():
                self.vibration = result
            case NoisyFall():
                self.noisy_fall = result
            case Margin():
                self.margins[result.key] = result
            case LeastPush():
                self.pushes = sorted([*self.pushes, result], key=lambda push: push.direction_deg)

    @property
    def stands(self) -> bool:
        """Whether a walker stands on the ideal robot, or a tracker finishes its motion on it."""
        if not self.ideal:
            return False
        return self.ideal.result.survived if self.subject.motion else bool(self.ideal.achieved)

    @property
    def works(self) -> bool:
        """Whether it walks or tracks on the ideal robot, without which it has no margins."""
        if not self.ideal or self.subject.motion:
            return self.stands
        return len(self.ideal.achieved) > 1 and self.ideal.share_reached(1) >= LEAST_SHARE

    @property
    def measured(self) -> list[tuple[RoutineRun, Load]]:
        """The runs by which load is judged: the imperfect ones, if any was up for long."""
        imperfect = [(run, run.load) for run in self.imperfect if run.load]
        ideal = [(self.ideal, self.ideal.load)] if self.ideal and self.ideal.load else []
        return imperfect or (ideal if self.stands else [])

    @property
    def least_push(self) -> LeastPush | None:
        """The least of the pushes in all directions."""
        return min(self.pushes, key=lambda push: push.force_n, default=None)
