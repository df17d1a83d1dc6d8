"""A model, told the prompt and asked the case's input."""

from dna_ci.model.case import Case
from dna_ci.model.sample import Ask, Question, Transcript
from dna_ci.model.scenario import with_context


class Llm:
    live = True
    replayable = True

    def run(self, case: Case, ask: Ask) -> Transcript:
        subject, scenario = case.subject, case.scenario
        prompt = subject.prompt
        if prompt and case.takes_context:
            prompt = with_context(prompt, scenario.context)
        question = Question(subject.settings, prompt, scenario.input, scenario.end_user)
        return ask(question, lambda reply: True)
