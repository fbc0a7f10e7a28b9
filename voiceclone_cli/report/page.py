"""Filling in page.html."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from importlib.resources import files
from string import Template

from voiceclone_cli.audio.io.writing import flac_bytes
from voiceclone_cli.report.content import Report, Take
from voiceclone_cli.report.plots import SHOWN_SECONDS, similarity_plot, sound_plot

_TAKE = """<article>
<h3>$title</h3>
<p class="note">$note</p>
<audio controls aria-label="$title" src="$audio"></audio>
<dl class="figures">
<div><dt>$score</dt><dd>$similarity</dd></div>
<div><dt>Pitch</dt><dd>$pitch</dd></div>
<div><dt>Syllables/s</dt><dd>$pace</dd></div>
</dl>
<img alt="$title: spectrogram and pitch" src="$plot">
</article>"""


class _Markup(str):
    """HTML that `_fill` made. Any other value is text, and is escaped."""


def render_page(report: Report) -> bytes:
    def card(take: Take, title: str, note: str) -> _Markup:
        return _fill(
            _TAKE,
            title=title,
            note=note,
            score=report.score,
            audio=_data("audio/flac", flac_bytes(take.sound, take is not report.recording)),
            similarity=_figure(take.score, "{:.2f}"),
            pitch=_figure(take.pitch, "{:.0f} Hz"),
            pace=_figure(take.syllable_rate, "{:.1f}"),
            plot=_data("image/png", sound_plot(take.sound, report.recording.pitch)),
        )

    cards = [
        card(report.recording, "Recording", "As fitted: 16 kHz, at a fixed level."),
        card(report.start, "Starting voice", "Synthetic, before fitting."),
    ]
    if report.style_alone:
        cards.append(card(report.style_alone, "Style alone", "Synthetic, without the adapter."))
        cards.append(card(report.enrolled, "Adapted voice", "Synthetic, with the adapter."))
    else:
        cards.append(card(report.enrolled, "Enrolled voice", "Synthetic, after fitting."))
    page = _fill(
        files(__package__).joinpath("page.html").read_text("utf-8"),
        voice=report.voice,
        model=report.model,
        encoder=report.encoder,
        meaning=report.meaning,
        same_speaker=report.same_speaker,
        score=report.score,
        cards=_joined(cards),
        per_row=2 if report.style_alone else 3,
        shown_seconds=SHOWN_SECONDS,
        curve=_data("image/png", similarity_plot(report.curve, report.score)),
        steps=len(report.curve.training),
        kept_step=report.curve.kept_step,
        warnings=_joined(_fill("<li>$text</li>", text=text) for text in report.warnings)
        or _Markup('<li class="none">None.</li>'),
        settings=_joined(
            _fill("<div><dt>$name</dt><dd>$value</dd></div>", name=name, value=value)
            for name, value in report.settings.items()
        ),
    )
    return page.encode(errors="replace")  # a file's name need not be valid Unicode


def _fill(template: str, **values: object) -> _Markup:
    safe = {
        name: value if isinstance(value, _Markup) else escape(str(value))
        for name, value in values.items()
    }
    return _Markup(Template(template).substitute(safe))


def _joined(parts: Iterable[_Markup]) -> _Markup:
    return _Markup("\n".join(parts))


def _data(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _figure(value: float | None, form: str) -> str:
    return "–" if value is None else form.format(value)
