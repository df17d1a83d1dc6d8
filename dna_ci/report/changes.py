"""The prompt diff: each hunk once, with every agent and tenant that it reaches."""

from collections.abc import Collection, Iterator, Sequence

from dna_ci.comparison.report import AgentChange, DiffLine, PromptChange, Report
from dna_ci.report.sentences import source
from dna_ci.report.text import (
    Block,
    Cells,
    Diff,
    Line,
    Paragraphs,
    Section,
    Styled,
    Text,
    join,
    name,
    names,
)
from dna_ci.wording import count, qualified

_AGENTS_NAMED = 200
_TENANTS_NAMED = 50
_GROUPS_NAMED = 20
_OPEN_HUNKS = 5
_Change = PromptChange | AgentChange


class Changes:
    def __init__(self, report: Report) -> None:
        self._report = report
        changes: list[_Change] = [*report.prompts, *report.agents]
        self._many_scopes = len({each.scope for each in changes}) > 1
        self._reached: dict[int, list[_Change]] = {}
        for prompt in changes:
            for position in prompt.hunks:
                self._reached.setdefault(position, []).append(prompt)

    def hunk(self, position: int, opening: str = "", at: int | None = None) -> list[Block]:
        """A hunk under its caption. `at` is a line that matters more than the hunk's first."""
        hunk = self._report.hunks[position]
        reached = self._who(self._reached.get(position, []))
        caption: Text = (opening, *source(hunk.path, at or hunk.line, hunk.deleted))
        if reached:
            caption += (", which reaches " if opening else " reaches ", *reached)
        if unguarded := sum(line.unguarded for line in hunk.lines):
            caption += (" · ", Styled("warn", f"{count(unguarded, 'line')} that no case guards"))
        if not _only_spacing(hunk.lines):
            return [Line(caption, 0), Diff(hunk.lines)]
        caption += (" · only spacing or invisible characters changed",)
        return [Line(caption, 0), Diff([*map(_with_visible_spacing, hunk.lines)])]

    def sections(self, shown: Collection[int] = (), *, folded: bool = False) -> Iterator[Section]:
        """Every change but the hunks already `shown` beside the regressions that they caused."""
        prompts = self._report.prompts
        hunks = [at for at in range(len(self._report.hunks)) if at not in shown]
        lists = [
            [Line((f"{verb.capitalize()}: ", *self._who(found)), 0)]
            for verb in ("added", "removed")
            if (found := [prompt for prompt in prompts if prompt.change == verb])
        ]
        first = [] if folded else hunks[:_OPEN_HUNKS]
        rest = hunks[len(first) :]
        what = (
            "agents"
            if any({*each.parts} - {"prompt"} for each in self._report.agents)
            else "prompts"
        )
        title = f"{'Other changes' if shown else 'Changes'} to the {what}"
        yield Section(title, [*lists, *map(self.hunk, first)], len(lists) + len(first))
        more = count(len(rest), "more change" if first or shown else "change")
        yield Section(f"{more} to the {what}", map(self.hunk, rest), len(rest), True)
        new = [agent for agent in self._report.agents if agent.prompt is not None]
        yield Section(
            count(len(new), "new agent"), map(self._new, new), len(new), folded or len(new) > 1
        )
        columns = tuple((label,) for label in ("Prompt", "Before", "After", "Characters"))
        title = f"Size of {count(len(prompts), 'changed prompt')}"
        yield Section(title, map(self._size, prompts), len(prompts), True, columns)

    def _new(self, agent: AgentChange) -> Paragraphs:
        tested = f"tested by {count(agent.cases, 'case')}"
        said: list[Text] = [
            (Styled("subject", self._label(agent)), *_tenants([agent.tenant])),
            ("on ", name(agent.model)) if agent.model else (),
            ("with the tools ", *names(agent.tools, _TENANTS_NAMED)) if agent.tools else (),
            (tested if agent.cases else Styled("warn", "no case tests it"),),
        ]
        lines = [DiffLine("+", line) for line in (agent.prompt or "").strip().splitlines()]
        return [Line(join(" · ", said), 0), *([Diff(lines)] if lines else [])]

    def _label(self, prompt: _Change) -> str:
        return qualified(prompt.scope, prompt.agent) if self._many_scopes else prompt.agent

    def _who(self, prompts: Sequence[_Change]) -> Text:
        """Agents that are reached for the same tenants are listed together."""
        tenants: dict[str, list[str | None]] = {}
        for prompt in prompts:
            tenants.setdefault(self._label(prompt), []).append(prompt.tenant)
        groups: dict[tuple[str | None, ...], list[str]] = {}
        for agent, found in tenants.items():
            groups.setdefault(tuple(dict.fromkeys(found)), []).append(agent)
        listed = list(groups.items())
        texts = [
            (*names(agents, _AGENTS_NAMED), *_tenants(key))
            for key, agents in listed[:_GROUPS_NAMED]
        ]
        if left := sum(len(agents) for _, agents in listed[_GROUPS_NAMED:]):
            texts.append((f"and {count(left, 'more agent')}",))
        return (
            (f"{len(tenants):,} agents: " if len(tenants) > 3 else "", *join("; ", texts))
            if texts
            else ()
        )

    def _size(self, prompt: PromptChange) -> Paragraphs:
        before, after = prompt.size_before, prompt.size_after
        label = (name(self._label(prompt)), *_tenants([prompt.tenant]))
        grown = f"{after - before:+,}".replace("-", "−") if after != before else "±0"
        was = "–" if prompt.change == "added" else f"{before:,}"
        now = "–" if prompt.change == "removed" else f"{after:,}"
        return [Cells((label, (was,), (now,), (grown,)))]


def _only_spacing(lines: Sequence[DiffLine]) -> bool:
    def visible(op: str) -> str:
        text = "".join(word for line in lines if line.op == op for word in line.text.split())
        return text if text.isprintable() else "".join(filter(str.isprintable, text))

    return visible("-") == visible("+")


def _with_visible_spacing(line: DiffLine) -> DiffLine:
    if line.op == " ":
        return line
    spelt = (c if c.isprintable() else ascii(c)[1:-1] for c in line.text.replace(" ", "·"))
    return DiffLine(line.op, "".join(spelt) + "↵", line.unguarded)


def _tenants(found: Sequence[str | None]) -> Text:
    named = [tenant for tenant in found if tenant is not None]
    if not named:
        return ()
    opening = " (also for " if None in found else " (for "
    noun = f"{len(named):,} tenants: " if named[1:] else "tenant "
    return (opening, noun, *names(named, _TENANTS_NAMED), ")")
