"""A tool with a card of its own in the console. The card is a page that the service `card/roll` gives."""

import random
from pathlib import Path
from typing import Annotated

from plugd import Context, Service, apply, tool


@tool(read_only=True)
def roll(count: Annotated[int, "How many dice.", {"minimum": 1, "maximum": 20}] = 2) -> list[int]:
    """Rolls dice of six sides."""
    return [random.randint(1, 6) for _ in range(count)]


class Card:
    def page(self) -> str:
        return Path(__file__).with_name("dice.html").read_text(encoding="utf-8")


@apply(provides=["card/roll"], gates=False)
def provide(context: Context) -> None:
    context.register(Service("card/roll", Card()))
