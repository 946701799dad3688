"""What each page's own state is built on: results that know when they are outdated."""

from typing import Any

from seglab.panel.state import LabState
from seglab.panel.traits import State, optional
from seglab.reports import Result
from seglab.wording import Message


def result(*inputs: str) -> Any:
    """A trait for a page's latest `Result`, which is outdated once one of the `inputs` differs."""
    return optional(Result, inputs=inputs)


class PageState(State):
    def __init__(self, lab: LabState, **traits: Any) -> None:
        self.lab = lab
        super().__init__(lab, **traits)

    def inputs(self, name: str) -> tuple[str, ...]:
        return tuple(self.trait_metadata(name, "inputs"))

    def hold(self, name: str, value: object, *sources: Message) -> Result[Any]:
        """Make it the result in view. Its label has the `sources`, and then the lab's."""
        new = Result(value, [*sources, *self.lab.sources(self.inputs(name))], self._now(name))
        self.set(name, new)
        return new

    def keep(self, name: str, value: object, *sources: Message) -> None:
        """Shows a result, and keeps it for reports in place of any with the same inputs."""
        new = self.hold(name, value, *sources)
        self.lab.results = (*(each for each in self.lab.results if each.inputs != new.inputs), new)

    def current(self, name: str) -> Any:
        """A result's value, unless it is outdated."""
        found = self.get(name)
        return found.value if found and found.inputs == self._now(name) else None

    def _now(self, name: str) -> tuple[object, ...]:
        return name, *map(self.get, self.inputs(name))
