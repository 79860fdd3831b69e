"""What the pages say of levels and faults, and the texts of consent and the survey."""

LEVELS = {
    "non_reflection": "Not a reflection",
    "simple": "Simple reflection",
    "complex": "Complex reflection",
}
LEVEL_REASONS = {
    "non_reflection": "It does not say back what this client meant.",
    "simple": "It gives back what the client said. To go deeper, name a feeling, value or tension.",
    "complex": "It adds a feeling, a value or a tension that the client did not put into words.",
}
FAULTS = {
    "contradicts": "It seems to reverse or misstate what the client said.",
    "off_topic": "It seems to answer something other than what the client said.",
    "invents": "It seems to state something that the client gave no ground for.",
    "parrots": "It repeats the client nearly word for word.",
    "generic": "It would fit any client.",
    "advice": "It advises, informs or reassures, where a reflection only listens.",
    "question": "It asks. A reflection is a statement.",
    "judges": "It could sound like blame, or like an argument against change.",
    "malformed": "It is cut off or garbled, or it speaks as the client.",
    "wrong_style": "It is not at the level that was asked for.",
    "repeats": "It repeats the counselor's last words.",
}
STATUSES = {
    "accepted": "Reflection",
    "fallback": "No candidate passed, so this is the neutral line",
    "escalate": "This may be a crisis, so no reflection was written",
    "unsupported": "This does not look like English",
}
CONSENT = (
    "This course stores the reflections that you write, their scores and your survey answers. "
    "Your instructor can read and export them, and can tell that they are yours from the class "
    "roster. Your student number is stored only in a scrambled form.\n\n"
    "A computer model gives the scores, and it makes mistakes. Do not type anything about a real "
    "client. You can ask your instructor to delete your data at any time."
)
SURVEY = {
    "fair": "The scores matched my own sense of my reflections.",
    "helpful": "The feedback helped me to write better reflections.",
    "answers": "The model answers were useful.",
    "easy": "The app was easy to use.",
}
SCALE = ("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree")
