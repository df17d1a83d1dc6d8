"""Asks a model as a target does, for conversations and for addresses that no test may call."""

from contextlib import closing, contextmanager

from dna_ci.model.sample import Question
from dna_ci.model.settings import LiveOptions
from dna_ci.redaction import Redactor
from dna_ci.run.calls import Calls
from dna_ci.run.models import Models


@contextmanager
def asking(env, **options):
    """Gives `ask(settings, *turns)`, which goes through the cache."""
    with closing(Calls(LiveOptions(**options), env, Redactor.from_env(env), set())) as calls:
        models = Models(calls)

        def ask(settings, *turns):
            request = models.request(Question({"model": "mini", **settings}, "Be kind.", turns))
            return models.sample(request, 0, False, lambda reply: True, models.call)

        yield ask


def unsent(settings, system="Be kind.", user=None, **env):
    """The request that would be made. Nothing is sent."""
    calls = Calls(LiveOptions(offline=True), env, Redactor(), set())
    return Models(calls).request(Question(settings, system, "Hi", user))
