"""Which of a file's columns are the question, the response and the reflection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reflectory_shared.errors import SetupError
from reflectory_shared.table import Record, Table, find, name_of, open_table, text_of

SAMPLED_ROWS = 200
CLIENT_IN_PAIR = ("prompt", "client", "statement", "client statement")


@dataclass(frozen=True)
class Layout:
    table: Table
    columns: dict[str, int]
    flagged: bool

    def texts(self, record: Record) -> dict[str, str]:
        return {role: text_of(record.values[at]).strip() for role, at in self.columns.items()}

    def __str__(self) -> str:
        return ", ".join(f"{self.table.header[at]!r} as the {r}" for r, at in self.columns.items())


def layout_of(path: Path, roles: Sequence[str], flags: Mapping[str, str | None]) -> Layout:
    """`flags` name the columns of some roles. Every role but the question must have one."""
    named = {role: name_of(name) for role, name in flags.items() if name}
    needed = {*roles, *named} - ({"question"} - set(named))

    def columns(header: list[str]) -> dict[str, int]:
        names = list(map(name_of, header))
        found = {role: names.index(name) for role, name in named.items() if name in names}
        free = ["" if name in named.values() else name for name in names]
        for role in roles:
            if role not in named and (at := find(path, free, role)) is not None:
                found[role] = at
        client = next((free.index(name) for name in CLIENT_IN_PAIR if name in free), None)
        if needed - set(found) == {"reflection"} and not named and "response" in names:
            if client is None or found.get("question", client) != client:
                return found
            # In the PAIR paper's layout, the counselor gives the "response".
            return {"response": client, "reflection": found["response"]}
        if "response" not in (*found, *named) and client is not None:
            return {**{r: at for r, at in found.items() if at != client}, "response": client}
        return found

    wanted = ", ".join(named.get(role, role) for role in roles if role in needed)
    hint = f"the columns {wanted}. A flag such as --response-column names another"
    table = open_table(path, lambda header: needed <= set(columns(header)), hint)
    layout = Layout(table, columns(table.header), bool(named))
    if not named:
        _refuse_if_ambiguous(layout, scoring="reflection" in roles)
    return layout


def _refuse_if_ambiguous(layout: Layout, *, scoring: bool) -> None:
    """One paper's prompt is the counselor's question, and the other's is the client's words."""
    table = layout.table
    names = list(map(name_of, table.header))
    if (
        not {"prompt", "response"} <= set(names)
        or find(table.path, names, "reflection") is not None
    ):
        return
    records = islice(table.records(), SAMPLED_ROWS)
    prompts = [text for r in records if (text := text_of(r.values[names.index("prompt")]).strip())]
    if prompts and (2 * sum("?" in text[-3:] for text in prompts) > len(prompts)) == scoring:
        seen, advice = (
            ("are", "add a reflection column")
            if scoring
            else ("are not", "pass --question-column prompt")
        )
        raise SetupError(
            f"{table.path} is ambiguous: it has a prompt and a response, and most prompts {seen} "
            f"questions. If they are the counselor's, {advice}. If they are the client's, pass "
            f"--response-column prompt{' --reflection-column response' * scoring}."
        )
