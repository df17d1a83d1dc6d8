"""`judge agreement`."""

from dna_ci.commands.context import Context
from dna_ci.commands.experiments import find_experiment
from dna_ci.comparison.labelled import Appraisal, appraise, labelled_in
from dna_ci.documents.typed_json import redacted
from dna_ci.errors import Invalid
from dna_ci.model.diagnostic import Broken, Note


def judge_agreement(context: Context, name: str) -> Appraisal:
    """Scores each labelled reply once, with no call to the agent. The result holds no secret."""
    _, suite = find_experiment(context.scopes, name)
    if suite.errors or not (dataset := suite.dataset):
        raise Broken(suite.errors)
    items, notes = labelled_in(suite, dataset)
    if not items:
        lacking = f"nothing is labelled: {dataset.name!r} has no labelled reply to score"
        hint = "give approved items a saved `reply` and a `label` of pass or fail"
        hint += "; in a file, `columns` can name them, as in {reply: answer, label: verdict}"
        raise Invalid("; ".join((lacking, *(note.message for note in notes))), hint)
    runner = context.runner
    samples = runner.sample([(item.case, 0) for item in items])
    found = appraise(suite, items, samples, context.redactor.reply)
    warnings = (Note("notice", f"{d.path}: {d.message}", d.hint) for d in dataset.diagnostics)
    found = found._replace(usage=runner.usage, notes=(*warnings, *notes, *runner.notes))
    return redacted(found, context.redactor)
