"""Time two things in alternation, so that a noisy machine slows both."""

import time
from collections.abc import Callable
from statistics import median


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(title: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int = 3) -> None:
    """Print how many times faster `ours` is: the median over rounds, with the range."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    ratios = [other / own for own, other in times]
    own, other = map(median, zip(*times, strict=True))
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{title}: {median(ratios):.2f}x ({spread}; {own:.3f} s against {other:.3f} s)", flush=True)
