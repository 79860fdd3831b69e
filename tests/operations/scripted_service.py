"""The `reflectory` command, with scripted models in its generator or its RQC."""

import asyncio
import sys

from reflectory_cli.main import main
from reflectory_generator import app as generator
from reflectory_shared.inner import Generated


class Backend:
    """Its line depends on the seed. The word "slow" takes two seconds."""

    together = 1

    async def generate(self, prompt, seed):
        await asyncio.sleep(2 if "slow" in prompt.response else 0.01)
        return Generated(reflection=f"0.9 {seed}", finished=True, truncated=False, model="s@1")

    async def check(self):
        pass

    aclose = check


if "generator" in sys.argv:
    generator.load_backend = lambda settings: Backend()
else:
    from tests import scripted
    from tests.operations.stack import MARKER

    class Forgetful(scripted.ScriptedClassifier):
        def classify(self, triples):
            """A failure is scripted by one phrase alone, so that any other text can be fuzzed."""
            self.triples.clear()
            assert not any(t.reflection == MARKER for t in triples), triples
            return super().classify(
                [
                    t
                    if t.reflection[:4].strip() in ("0.8", "0.9")
                    else t.model_copy(update={"reflection": "0.1"})
                    for t in triples
                ]
            )

    scripted.rqc.load_app = lambda settings: scripted.rqc_app(settings, Forgetful())
main()
