"""The switch between a simulated GPU and the real device, for the Batching and Tune pages."""

from typing import Any

from seglab.panel.batching.state import MEMORY, BatchingState
from seglab.panel.controls import Menu
from seglab.panel.host import show, verbatim
from seglab.panel.section import Section
from seglab.simulation.cards import CARDS, Card, find_card
from seglab.wording import say

_CARD_SIZES = ("8 GiB", "4 GiB", "2 GiB", "1 GiB", "512 MiB", "256 MiB", "128 MiB")


class DeviceSwitch(Section[BatchingState]):
    """Whose time and memory the page shows. On CUDA that is always the GPU's own."""

    def build(self) -> Any:
        state = self.state
        choice = self.choice({True: "batching.card", False: verbatim("")}, "shows_card")
        cards: Menu[Card] = self.menu("simulation.which", {}, "card")
        switch = self.row(self.hint("simulation.figures_of"), choice, cls="sl-switch")

        def draw() -> None:
            own, place = self.lab.device.probe.card, self.lab.device.kind.place
            offered = [own, *CARDS.values(), *map(find_card, _CARD_SIZES), state.card]
            cards.set(state.card, {card: verbatim(card.name) for card in offered if card})
            choice.buttons[False].description = say("simulation.real", self.lab.lang, place=place)
            show(switch, not own)
            show(cards.widget, state.offers_cards)

        self.follow(draw, "lang", *MEMORY, "device", "tab", "simulates", "runs")
        return self.row(switch, cards)
