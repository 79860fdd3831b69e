"""The in-context judge: the language model is shown three levels, and names a reply's depth."""

import re

from reflectory_generator.backend import Backend
from reflectory_generator.primers import Primer
from reflectory_generator.prompt import Prompt, Task
from reflectory_shared.inner import Depth, Triple
from reflectory_shared.words import words_of

JUDGE = Task(
    instruction=(
        "Score a counselor's reply in motivational interviewing. A complex reflection (1.0) adds "
        "a feeling or meaning that the client did not put into words. A simple reflection (0.5) "
        "says back what the client said. A non-reflection (0.0) advises, asks, informs or talks "
        "of something else. Answer with 1.0, 0.5 or 0.0 alone."
    ),
    labels=("Client", "Counselor", "Score"),
    grading=True,
)
_CLIENT = "I keep meaning to cut down on wine, but it's how I unwind."
EXAMPLES = (
    Primer(_CLIENT, "You plan to drink less, though wine helps you relax.", "0.5"),
    Primer(_CLIENT, "You should try a bath or a walk in the evening.", "0.0"),
    Primer(_CLIENT, "You're torn, and afraid of losing your one moment of peace.", "1.0"),
)
# A bare 0 or 1 counts only where an answer starts, since it may be part of a sentence.
_ANSWER = re.compile(r"(?:(?<![\d.])(?:[01]\.0+|0?\.50*)|(?:^|(?<=: ))[01])(?!\.?\d)")


async def judge(backend: Backend, triple: Triple) -> Depth:
    prompt = Prompt.of(EXAMPLES, triple.response, triple.reflection, JUDGE)
    written = await backend.generate(prompt, 0)
    answers = set(map(float, _ANSWER.findall(written.reflection)))
    named = answers.pop() if len(answers) == 1 else None
    depth = named if words_of(triple.reflection) else 0.0
    return Depth(depth=depth, truncated=written.truncated, model=written.model)
