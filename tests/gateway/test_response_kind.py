import pytest

from reflectory_gateway.response_kind import kind_of

KINDS = {
    "question": [
        "What do you think?",
        "how do i stop the cravings",
        "I tried gum. Does it work better with patches?",
        "not sure, can you give me some ideas",
        "does it work",
        "is it safe to vape instead",
        "will that help",
        "any tips",
        "what?",
        "?",
        "maybe, but how would that work?",
        "10 a day. is that a lot?",
        "whats the best way to quit",
        "what helps with cravings",
        "I think patches might work but are they safe?",
        "2 weeks is that normal?",
        "like what?",
        "why",
        "i want to quit but how do i start",
        "does nicotine cause cancer",
        "how bad is it",
        "what if i fail",
        "which is better gum or patches",
        "is that bad\uff1f",
    ],
    "minimal": [
        "yes",
        "Yesss",
        "ok thanks",
        "I don't know",
        "no not really",
        "stress",
        "my kids",
        "20",
        "maybe?",
        "*",
        "yeah i guess so",
        "my kids?",
        "I really don't know",
        "I am not sure",
        "i have no idea",
        "yes I do",
        "not at all",
        "that sounds good",
    ],
    "statement": [
        "I want to quit but it is hard",
        "when i drink i smoke more",
        "what i like is the break",
        "what helps is going for a walk",
        "how i feel in the morning",
        "maybe ten a day?",
        "I don't know how to stop",
        "do some exercise instead",
        "do it slowly over a month",
        "yes, I smoke at work",
        "its hard, you know?",
        "ten a day?",
        "the thing i hate, is that my clothes smell",
        "What's good about it is the break",
        "a friend, who wont judge me",
        "im not ok",
        "I don't know why",
        "no " * 1000 + "more cigarettes",
    ],
}


@pytest.mark.parametrize(
    ("response", "kind"), [(text, kind) for kind, texts in KINDS.items() for text in texts]
)
def test_kinds(response, kind):
    assert kind_of(response) == kind
