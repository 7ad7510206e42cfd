"""One line of a node's diagnostics."""

from dataclasses import dataclass, field

from drivor_ros.core.problems import Problem, Severity


@dataclass
class Status:
    name: str
    healthy: str  # what it says when it has no problem
    problems: list[Problem] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)

    @property
    def severity(self) -> Severity:
        return max((problem.cause.severity for problem in self.problems), default=Severity.OK)

    @property
    def message(self) -> str:
        return " ".join(map(str, self.problems)) or self.healthy
