"""A model, told the prompt and asked the case's input."""

from dna_ci.model.case import Case
from dna_ci.model.sample import Ask, Question, Transcript


class Llm:
    live = True
    replayable = True

    def run(self, case: Case, ask: Ask) -> Transcript:
        subject, scenario = case.subject, case.scenario
        question = Question(subject.settings, subject.prompt, scenario.input, scenario.end_user)
        return ask(question, lambda reply: True)
