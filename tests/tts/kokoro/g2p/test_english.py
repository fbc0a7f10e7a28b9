import pytest

from voiceclone_cli.tts.kokoro.text import phonemize


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("She saw the big red dog.", "ʃˌi sˈɔ ðə bˈɪɡ ɹˈɛd dˈɔɡ."),
        ("the apple, to eat, to go to", "ði ˈæpᵊl, tʊ ˈit, tə ɡˌO tu"),
        ('Go, "bird" (water) — day...', "ɡˌO, “bˈɜɹd” (wˈɔTəɹ) — dˈA…"),
        ("button", "bˈʌtn"),
        ("Shh.", "ʃː."),
        ("Brr, shut th' gate.", "bˈɜɹ, ʃˈʌt ðə ɡˈAt."),
        ("rock 'n' roll, cup o' tea", "ɹˈɑk ən ɹˈOl, kˈʌp ə tˈi"),
        ("Dr.\xa0Lee", "dˈɑktəɹ lˈi"),
        ("the gar-\nden", "ðə ɡˈɑɹdən"),
        ("NASA's APIs in the US", "nˈæsəz ˌApˌiˈIz ɪn ðə jˌuˈɛs"),
        ("a plan A", "ɐ plˈæn ˈA"),
        ("snorfle", "snˈɔɹfᵊl"),
        ("xx", "ˌɛksˈɛks"),
        ("10-\n20", "tˈɛn tə twˈɛnti"),
    ],
)
def test_american_phonemes(text, phonemes):
    assert phonemize(text, "en") == phonemes


def test_british_phonemes():
    assert phonemize("Go past the water, snorfle.", "en-GB") == "ɡˌQ pˈɑːst ðə wˈɔːtə, snˈɔːfᵊl."


@pytest.mark.parametrize(
    ("text", "sound"),
    [
        ("I read it yesterday.", "ɹˈɛd"),
        ("She has never read it.", "ɹˈɛd"),
        ("I will read it.", "ɹˈid"),
        ("I read the news every day.", "ɹˈid"),
        ("It was late. They read books.", "ɹˈid"),
        ("Tom read the book.", "ɹˈɛd"),
        ("The sign read stop.", "ɹˈɛd"),
        ("Let Tom read the book.", "ɹˈid"),
        ("Can the boy read it?", "ɹˈid"),
        ("It is a good read.", "ɹˈid"),
        ("Children read books.", "ɹˈid"),
        ("Traces of lead were found.", "lˈɛd"),
        ("The pipes are lead.", "lˈɛd"),
        ("a lead pipe", "lˈɛd"),
        ("It is made of lead.", "lˈɛd"),
        ("They lead the way.", "lˈid"),
        ("She took the lead.", "lˈid"),
        ("We live here.", "lˈɪv"),
        ("a live show", "lˈIv"),
        ("Wind the clock.", "wˈInd"),
        ("The wind blew.", "wˈɪnd"),
        ("He wound it up.", "wˈWnd"),
        ("a deep wound", "wˈund"),
        ("Please record it.", "ɹəkˈɔɹd"),
        ("a new record", "ɹˈɛkəɹd"),
        ("Close the door.", "klˈOz"),
        ("It is close to home.", "klˈOs"),
        ("I used to run.", "jˈust"),
        ("It is used to cut.", "jˈuzd"),
    ],
)
def test_homographs_are_settled_by_context(text, sound):
    assert sound in phonemize(text, "en").rstrip(".").split()
