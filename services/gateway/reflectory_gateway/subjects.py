"""What a text is about, as far as its words show."""

from reflectory_shared.words import words_of

STEM_LETTERS = 5

# Words that two turns of any session could share, without being on one subject.
_COMMON = """about actually after again also always another anything around aspect because been
before being best better bring cant change cigarette cigs come continue conversation could didnt
discuss does doesnt doing dont down else even ever every experience explore feel feeling feels felt
find fine from getting give going good great guess have having help helps into just kind know life
like long look made make makes making many maybe mean might mind more most much need never nothing
okay once only other over part particular please pretty probably quit quite quitting ready
really right said same seem seems share should since smoke smoking some something sound start still
stop stopping such sure take talk talking than thank that thats their them then there these they
thing things think this those though thought time today together tried trying very want well were
what whats when where which while will with would yeah your youre youd youve"""
_COMMON_STEMS = {word[:STEM_LETTERS] for word in _COMMON.split()}

# Words that are on one subject, without being alike.
_THEMES = {
    "health": """asthma blood body breath cancer chest copd cough disease doctor
        breathe energy health healthier healthy heart illness lung sick stairs throat unhealthy
        wheeze""",
    "money": """afford bill budget cash cost costly debt expensive finance financial money price
        rent save saving spend spent""",
    "stress": """anger angry anxiety anxious calm cope coping nerves overwhelmed pressure relax
        relief relieve stress stressful tension unwind""",
    "family": """baby boyfriend child children dad daughter family father girlfriend grandkid
        husband kid mom mother mum parent partner son wife""",
    "friends": "colleague coworker friend lonely mate parties party pub social",
    "craving": "addicted addiction crave craving hooked tempt temptation trigger urge withdrawal",
    "aids": "chantix gum lozenge nicotine patch spray vape vaping",
    "exercise": "active exercise exercising fitness fitter gym running sport walk yoga",
    "looks": "appearance odor odour skin smell stink taste teeth",
    "drink": "alcohol beer drink drunk sober wine",
    "work": "boss job office shift",
}
_THEME_OF = {
    word + ending: f"#{theme}"  # So that no stem, such as "work", is taken for a theme.
    for theme, text in _THEMES.items()
    for word in text.split()
    for ending in ("", "s", "es", "d", "ed", "ing")
}


def stems(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in words_of(text) if len(word) > 3} - _COMMON_STEMS


def subjects(text: str) -> set[str]:
    """Its uncommon stems, and the themes that it touches."""
    return stems(text) | {_THEME_OF[word] for word in words_of(text) if word in _THEME_OF}
