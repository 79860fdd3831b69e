"""What a text is about, as far as its words show."""

from reflectory_shared.words import words_of

STEM_LETTERS = 5

# Words that two turns of any session could share, without being on one subject.
_COMMON = """about actually after again also always another anything around aspect because been
before being best better bring cant change cigarette cigs come continue conversation could didnt
discuss does doesnt doing dont down else even ever every experience explore feel feeling feels felt
find fine from getting give going good great guess have having help helps into just kind know life
like long look made make makes making many maybe mean might mind more most much need never nothing
okay once only other over part please pretty probably quit quite quitting ready really right said
same seem seems share should since smoke smoking some something sound start still stop stopping such
sure take talk talking than thank that thats their them then there these they thing things think
this those though thought time today together tried trying very want well were what whats when where
which while will with would yeah your youre youd youve"""
_COMMON_STEMS = {word[:STEM_LETTERS] for word in _COMMON.split()}

# Words that are on one subject, without being alike.
_THEMES = {
    "health": """asthma blood body breath cancer chest copd cough coughing die disease doctor dying
        energy health heart ill illness lung lungs sick stairs throat unhealthy wheeze""",
    "money": """afford bills budget cash cost costly costs debt expensive finances money price rent
        save saved saving spend spent""",
    "stress": """anger angry anxiety calm calming calms cope coping nerves overwhelmed pressure
        relax relief relieve stress tension unwind""",
    "family": """baby boyfriend child dad daughter family father girlfriend grandkids husband kid
        kids mom mother mum parents partner son sons wife""",
    "friends": "colleagues coworkers friend lonely mates parties party pub social",
    "craving": "addicted crave craving hooked itch tempted trigger urge urges withdrawal",
    "aids": "chantix gum lozenge nicotine patch pills spray vape vapes vaping",
    "exercise": "active exercise fit fitness fitter gym run running sport walk walking walks yoga",
    "looks": "appearance odor odour skin smell stink taste teeth",
    "drink": "alcohol beer drink drunk sober wine",
    "work": "boss job office shift",
}
_THEME_OF = {word[:STEM_LETTERS]: theme for theme, text in _THEMES.items() for word in text.split()}


def stems(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in words_of(text) if len(word) > 3} - _COMMON_STEMS


def subjects(text: str) -> set[str]:
    """Its uncommon stems, and the themes that it touches."""
    starts = {word[:STEM_LETTERS] for word in words_of(text)}
    return stems(text) | {_THEME_OF[start] for start in starts & _THEME_OF.keys()}
