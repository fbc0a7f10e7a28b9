"""What is done alike in every language: formulas, footnote marks and emoticons."""

import pytest

from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.normalise import normalise

READINGS = r"""
Solve $2x + 3 = 9$ first. | Solve two x plus three equals nine first.
$a^2 - b^2$, \(E = mc^2\) | A squared minus b squared, E equals m c squared
$$\frac{x+1}{2m} \leq \sqrt{y}$$ | x plus one, over two m at most the square root of y
\[ \frac{1}{2} \times 10^{-3} \] | one half times ten to the power of minus three
$ \alpha = 90^\circ $ or $5$ | alpha equals ninety degrees or five
$\text{speed} = \sin x$, $n!$ | speed equals sine x, n factorial
$3 \times 4$ | three times four
So \frac{d}{t} \approx 4. | So d over t about four.
$5-$10, or 5$ and 6$ | five to ten dollars, or five dollars and six dollars
It is $5, or in Quebec 5$. | It is five dollars, or in Quebec five dollars.
Historians disagree² about the cause. | Historians disagree about the cause.
It fell.¹² “So”³ it² ended†, in 1906². | It fell. “So” it ended, in nineteen oh six.
¹ A note (by Smith)² and more¹,² | A note (by Smith) and more
x² and m², πr², (a+b)³ | x squared and m squared, pi r squared, (a plus b) cubed
5 km², 2⁸ | five square kilometers, two to the power of eight
H₂O, ¹⁴C, Ca²⁺ | H two O, fourteen C, Ca two plus
He takes a β-blocker. | He takes a beta-blocker.
TNF-α, Δt, λ, 5 μg, 10 Ω | TNF-alpha, delta t, lambda, five micrograms, ten ohms
the word λόγος | the word λόγος
Thanks <3 | Thanks
See you at 8 <3 | See you at eight
Bye :) see you ;-) ^_^ xD </3 :tada: | Bye see you
I <3 cats | I love cats
if x <3, under <3 years | if x less than three, under less than three years
(like this:) and so | (like this:) and so
𝐁𝐨𝐥𝐝 news | Bold news
"""


@pytest.mark.parametrize("line", READINGS.strip().split("\n"))
def test_readings(line):
    written, spoken = line.split(" | ")
    assert normalise(written, "en") == spoken


@pytest.mark.parametrize(
    ("lang", "spoken"),
    [
        ("es", "x al cuadrado menos uno igual a alfa"),
        ("fr", "x au carré moins un égale alpha"),
        ("it", "x al quadrato meno uno uguale a alfa"),
        ("pt", "x ao quadrado menos um igual a alfa"),
    ],
)
def test_a_formula_is_said_in_the_texts_language(lang, spoken):
    assert normalise(r"$x^2 - 1 = \alpha$", lang) == spoken


@pytest.mark.parametrize(
    "broken", [r"$\frac{x$", r"$\sqrt$ x", r"$x}}\end{a}$", "$" + "{" * 150 + "x$", r"\frac x"]
)
def test_broken_tex_is_no_error(broken):
    assert normalise(f"Then {broken} follows.", "en").endswith("follows.")


@pytest.mark.parametrize(
    ("markdown", "spoken"),
    [
        (r"So \(x - y\) is $u*v*w$.", "So x minus y is u times v times w."),
        ("\\[\nx_{1}\n- y\n=\n2\\,000\n\\]", "x one minus y equals two thousand"),
        (r"Pay $5 *now* \(see below\).", "Pay five dollars now (see below)."),
    ],
)
def test_tex_survives_markdown(markdown, spoken):
    assert [normalise(block.text, "en") for block in read_markdown(markdown)] == [spoken]


def test_a_language_without_rules_loses_only_marks():
    assert normalise("Die Bür- ger² zahlen 5 € :)", "de") == "Die Bürger zahlen 5 €"


@pytest.mark.parametrize("lang", ["en", "es"])
@pytest.mark.parametrize(("small", "usual"), [("1¹⁄₂ kg", "1 1/2 kg"), ("³/₄ kg", "3/4 kg")])
def test_a_fraction_in_small_figures_is_a_fraction(small, usual, lang):
    assert normalise(small, lang) == normalise(usual, lang)
