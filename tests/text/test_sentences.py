import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from supertonic.utils import chunk_text

from voiceclone_cli.text.sentences import split_text

WORDS = "so well, end. Why? no! Mr. Mrs. Ms. Dr. Prof. Sr. Jr. Ph.D. etc. e.g. i.e. vs. Inc. Ltd."
WORDS += ' Co. Corp. St. Ave. Blvd. J. U.S. OK. É. a. devs. 3.5 "Go." ... 好。'
GAPS = [" ", " ", "  ", "", "\t", "\xa0", "\n", "\n\n", "\r\n", "\r\n\r\n", "\n \n\n"]
PROSE = st.lists(
    st.tuples(st.sampled_from(WORDS.split()), st.sampled_from(GAPS)).map("".join), max_size=40
).map("".join)


@settings(max_examples=200)
@given(text=PROSE, slack=st.integers(0, 30))
def test_chunks_equal_the_sdks_while_every_sentence_fits(text, slack):
    shortest_limit = 10  # that the SDK accepts; it leaves longer sentences whole
    most = max([shortest_limit, *map(len, chunk_text(text, shortest_limit))]) + slack
    assert split_text(text, most) == chunk_text(text, most)


@settings(max_examples=200)
@given(text=PROSE | st.text(), most=st.integers(1, 60))
def test_chunks_fit_and_lose_nothing(text, most):
    chunks = split_text(text, most)
    assert all(0 < len(chunk) <= most and chunk == chunk.strip() for chunk in chunks)
    assert "".join("".join(chunks).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("most", "chunks", "gap"),
    [
        (30, ["When the rain stopped,", "we all went back outside"], " "),
        (30, ['He said "Stop."', "Then, at last, we did"], " "),
        (30, ["one two three four", "five six seven eight"], " "),
        (30, ["So, one two three four", "five six seven eight"], " "),
        (20, ["it costs 1,000,000", "in all of them"], " "),
        (12, ["今日は晴れ。", "明日は、雨でしょう。"], ""),
        (12, ["「行こう！」", "と彼は静かに言った"], ""),
        (10, ["abcdef", "ghijkl"], ""),
        (5, ["e\u0301", "e\u0301e\u0301"], ""),
    ],
)
def test_a_long_sentence_is_cut_at_its_best_pause(most, chunks, gap):
    assert split_text(gap.join(chunks), most) == chunks


def test_a_long_text_without_punctuation_gives_even_chunks_of_whole_words():
    chunks = split_text("word " * 20_001, 300)
    assert all(set(chunk.split()) == {"word"} and 250 <= len(chunk) <= 300 for chunk in chunks)
