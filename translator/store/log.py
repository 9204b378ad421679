"""What a run notes as it goes, and the learning curve that those notes make."""

from dataclasses import dataclass, field, replace

MOST_LOSSES = 128  # A run keeps from half this many to this many, however long it turns out to be.


@dataclass(frozen=True)
class CurvePoint:
    """A value is None where it was not measured at this step."""

    step: int
    seconds: float
    loss: float | None = None  # the mean training loss since the last point that has one
    valid_loss: float | None = None
    bleu: float | None = None
    learning_rate: float | None = None


@dataclass(frozen=True)
class Loss:
    """The mean training loss of `span` steps. The other fields are those of the last of them."""

    step: int
    seconds: float
    loss: float
    learning_rate: float
    span: int = 1

    def joined(self, later: "Loss") -> "Loss":
        span = self.span + later.span
        return replace(later, loss=(self.loss * self.span + later.loss * later.span) / span, span=span)


@dataclass(frozen=True)
class Validation:
    step: int
    done: float  # the share of the run that was over
    seconds: float
    loss: float
    bleu: float
    general_bleu: float | None = None  # in fine-tuning, on text of the kind that the parent knew


@dataclass
class Log:
    """How far a run has come."""

    step: int = 0
    pairs_drawn: int = 0
    seconds: float = 0  # spent in the training loop, before and after any interruption
    allowance: float | None = None  # the seconds that a budget in minutes leaves for that loop
    losses: list[Loss] = field(default_factory=list)
    validations: list[Validation] = field(default_factory=list)
    stalled_at: float | None = None  # the share of the run at which validation had stopped improving
    diverged_at: int | None = None  # the step at which the loss was found to have blown up

    def note_loss(self, latest: Loss) -> None:
        """Every entry but the last spans as many steps as the first. When there are too many, they join in pairs."""
        losses = self.losses
        if losses and losses[-1].span < losses[0].span:
            latest = losses.pop().joined(latest)
        elif len(losses) >= MOST_LOSSES:
            losses[:] = map(Loss.joined, losses[::2], losses[1::2])
        losses.append(latest)

    def curve(self) -> list[CurvePoint]:
        points = {
            one.step: CurvePoint(one.step, one.seconds, one.loss, None, None, one.learning_rate)
            for one in self.losses
        }
        for one in self.validations:
            point = points.get(one.step, CurvePoint(one.step, one.seconds))
            points[one.step] = replace(point, valid_loss=one.loss, bleu=one.bleu)
        return [points[step] for step in sorted(points)]
