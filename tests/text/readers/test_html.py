import pytest

from voiceclone_cli import InputError
from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.text.readers.html import read_html


def read(markup):
    return [block.text for block in read_html(markup)]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<div>a<p>b <i>c</i></p>d</div><p>e", ["a", "b c", "d", "e"]),
        ("<blockquote><div><p>Once.</p></div></blockquote>", ["Once."]),
        ("<title/><script src='x'/><p>Seen&nbsp;&amp; heard</p>", ["Seen & heard"]),
        ("<p>a<!-- no -->b<script>no</script><style>no</style><b hidden>no</b>c", ["abc"]),
        ("<html><body><p>In.</p></body></html><p>After.</p>", ["In.", "After."]),
        ("<div hidden='until-found'>Folded.</div>", ["Folded."]),
        ("<p>One<br/>line.<br/> <br/>Two.</p>", ["One line.", "Two."]),
        ("<p>co\xadop\xaderate <ruby>漢<rt>kan</rt></ruby></p>", ["cooperate 漢"]),
        ("<p><![CDATA[a < b]]></p>", ["a < b"]),
        (
            "<p>Wait <break time='2s'/> now [pause:1s] go</p>",
            ['Wait <break time="2s"/> now [pause:1s] go'],
        ),
        # Drop caps, and the capitals after them
        ("<p><span class='dropcap'>T</span>he end</p>", ["The end"]),
        ("<p><img alt='T' src='t.png'/>he end</p>", ["The end"]),
        ("<div><img alt='T'/></div><p>The end</p>", ["The end"]),
        ("<p><img alt='A'/> long road</p><p><img alt='I'/> Ivan</p>", ["A long road", "I Ivan"]),
        ("<p>IT WAS dark, and it was late.</p>", ["It was dark, and it was late."]),
        ("<p>THE FBI CAME, as the FBI does.</p>", ["The FBI Came, as the FBI does."]),
        ("<p>NASA said so.</p>", ["NASA said so."]),
        # Headings
        ("<h2>CHAPTER II<br/>ABRAM'S DOG</h2>", ["Chapter II. Abram's Dog."]),
        ("<h2>I</h2>", ["1."]),
        ("<h2><img alt='Dawn'/></h2>", ["Dawn."]),
        ("<h2><img alt='Dawn'/>Dawn</h2><h2><img alt='ornament'/>Noon</h2>", ["Dawn.", "Noon."]),
        # Fractions and powers
        ("<p>Add <sup>3</sup>/<sub>4</sub> or 1<sup>1</sup>&frasl;2.</p>", ["Add 3/4 or 1 1⁄2."]),
        ("<p>10<sup>-3</sup>, (a+b)<sup>2</sup>, 5 m<sup>2</sup>/s", ["10⁻³, (a+b)², 5 m²/s"]),
        ("<math><mfrac><mn>1</mn><msqrt><mn>2</mn></msqrt></mfrac></math>", ["1/√2"]),
        ("<p>So said I<sup>4</sup> of 10<sup>3</sup>/L.</p>", ["So said I of 10³/L."]),
        ("<math><msup><mn>10</mn><mn>3</mn></msup></math>", ["10^3"]),
        # Page numbers and note marks
        ("<p>on <span epub:type='pagebreak' id='p'/>and on</p>", ["on and on"]),
        ("<p>on <span class='pagenum'>[Pg 12]</span>and on</p>", ["on and on"]),
        ("<p><span class='pagebreak'>Real words.</span></p>", ["Real words."]),
        ("<p>Gone.<a epub:type='noteref' href='#n'>7</a> So.</p>", ["Gone. So."]),
        ("<p>Gone<sup><a href='#n'>7</a></sup>, so<a href='#m'>[8]</a>.</p>", ["Gone, so."]),
        ("<p>He left.<sup>12</sup> So did we.<a href='#n'>*</a></p>", ["He left. So did we."]),
        ("<p>The 1<sup>st</sup> has 5 m<sup>2</sup>.</p>", ["The 1st has 5 m²."]),
        ("<p>See chapter <a href='#c3'>3</a>.</p>", ["See chapter 3."]),
        ("<p>A <a epub:type='noteref' href='#n'>warrior</a>.</p>", ["A warrior."]),
        # Notes
        ("<p>Text.</p><aside epub:type='footnote'><p>No.</p></aside>", ["Text."]),
        ("<p>Text.</p><div class='note'><p>Take care.</p></div>", ["Text.", "Take care."]),
        ("<p>He ran<span class='footnote'>No.</span> home.</p>", ["He ran home."]),
        (
            "<p>Text.<a id='r' href='#n'><sup>1</sup></a></p><h3>Notes</h3>"
            "<p><a id='n' href='#r'>1</a> No.</p>",
            ["Text."],
        ),
        # Tables, lists and poems
        (
            "<table><tr><th>Name</th><th>Age</th></tr><tr><td><p>Al</p></td><td>3</td></tr></table>",
            ["Name, Age.", "Al, 3."],
        ),
        (
            "<ul><li>Eggs<ul><li>brown</li></ul></li><li>Milk</li></ul>",
            ["Eggs.", "brown.", "Milk."],
        ),
        (
            "<div class='stanza'><div>I wandered</div><div>lonely.</div></div>",
            ["I wandered lonely."],
        ),
        ("<p><span class='i0'>Up</span><span class='i2'>down.</span></p>", ["Up down."]),
        ("<p>Press <button>Start</button> now.</p><button>Share</button>", ["Press Start now."]),
        ("<p>See step<a href='#s'> 3</a>.</p>", ["See step 3."]),
        ("<pre>a\nb\n\nc</pre>", ["a b", "c"]),
        ("<h2>Contents</h2><ul class='toc'><li>One</li></ul><p>Text.</p>", ["Text."]),
        ("<nav><a href='/'>Home</a></nav><p>Text.</p>", ["Text."]),
    ],
)
def test_a_page_is_read_as_a_person_would(markup, expected):
    assert read(markup) == expected


@pytest.mark.parametrize("ornament", ["<hr/>", "<p>* * *</p>", "<p class='scene-break'/>"])
def test_a_scene_break_is_kept_as_a_pause(ornament):
    document = read_html(f"<p>One.</p>{ornament}<p>Two.</p>")
    assert [(b.text, b.after_break) for b in document] == [("One.", False), ("Two.", True)]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        *(("", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *((f"<meta charset='{name}'>", "cp1252") for name in ("windows-1252", "iso-8859-1")),
    ],
)
def test_a_file_is_read_in_its_encoding(tmp_path, head, encoding):
    (page := tmp_path / "page.html").write_text(f"<html>{head}<p>“Café”</p></html>", encoding)
    assert read(page) == ["“Café”"]


def test_markup_too_deep_to_parse_is_refused_and_not_cut_short():
    with pytest.raises(InputError, match="cannot be read past line 1"):
        read("<div>word" * 3000)


def test_the_parts_of_a_page_that_are_left_out_are_named():
    with collecting_warnings() as warnings:
        assert read("<p>Text.</p><div class='footnote'>A note.</div>") == ["Text."]
    assert "Footnotes and endnotes" in warnings[0].message
