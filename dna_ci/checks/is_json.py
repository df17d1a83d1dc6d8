"""The whole reply is one JSON value."""

import json
from typing import Any, NoReturn

from dna_ci.model.case import Case, Check
from dna_ci.model.sample import Ask, Score, Transcript


class IsJson(Check):
    def score(self, case: Case, transcript: Transcript, ask: Ask) -> Score:
        try:
            parse(transcript.text)
        except ValueError as error:
            return self.verdict(False, str(error))
        return self.verdict(True, "the reply is JSON")


def parse(text: str) -> Any:
    """Reads JSON as strictly as the program that will read the reply."""
    try:
        return json.loads(text, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        cause = "it is inside a code fence" if text.lstrip().startswith("```") else error
        raise ValueError(f"the reply is not JSON: {cause}") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")
