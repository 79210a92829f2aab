"""A race's results as Markdown."""

from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.harness.race import Race, Result


def markdown(race: Race, results: Sequence[Result]) -> str:
    ours = results[0] if results[0].contender is race.contenders[0] else None
    lines = [
        f"### {race.title}",
        "",
        "| contender | | median s | range s | CPU s | peak MB | time / Retally's | same rows |",
        "|---|---|--:|--:|--:|--:|--:|---|",
        *(f"| {' | '.join(_cells(result, ours))} |" for result in results),
    ]
    if ours:
        lines += ["", *(f"- {finding}" for finding in _findings(race, results, ours))]
    return "\n".join(lines)


def _cells(result: Result, ours: Result | None) -> Iterator[str]:
    yield result.contender.name
    yield result.contender.about
    yield f"{result.seconds:.2f}"
    yield f"{min(result.times):.2f}-{max(result.times):.2f}" if result.times[1:] else "one run"
    yield f"{median(result.cpu_times):.2f}"
    yield f"{result.peak_mb:.0f}"
    yield f"{result.seconds / ours.seconds:.2f}" if ours else ""
    if result is ours or result.differing is None:
        yield ""
    else:
        yield (
            f"no: {result.differing:,} differ, {result.lost:,} lost" if result.differing else "yes"
        )


def _findings(race: Race, results: Sequence[Result], ours: Result) -> Iterator[str]:
    for goal in race.goals:
        if peers := [result for result in results if result.contender.name in goal.peers]:
            best = min(peers, key=lambda result: result.seconds)
            times = best.seconds / ours.seconds
            verdict = _verdict(times >= goal.times and not best.is_wrong)
            wanted = f"at least {goal.times:g} times the speed"
            if goal.times < 1:
                wanted, times = f"at most {1 / goal.times:g} times the time", 1 / times
            yield f"{goal.label}, {wanted} of {best.contender.name}: {verdict} ({times:.2f})"
    if race.seconds:
        yield f"Goal, under {race.seconds:g} s: {_verdict(ours.seconds < race.seconds)}"
    if race.memory_mb:
        verdict = _verdict(ours.peak_mb < race.memory_mb)
        yield f"Goal, under {race.memory_mb} MB: {verdict} ({ours.peak_mb:.0f})"
    if race.remark:
        yield race.remark(ours.folder)


def _verdict(met: bool) -> str:
    return "met" if met else "**missed**"
