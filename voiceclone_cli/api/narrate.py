"""A book to an audiobook."""

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from voiceclone_cli.asr.whisper import open_whisper
from voiceclone_cli.base.errors import CancelledError, InputError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import some_of, suggestion
from voiceclone_cli.base.output import check_output, claiming
from voiceclone_cli.base.remedies import give
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.parallel.threads import thread_count, using_threads
from voiceclone_cli.speech.book.files import mp3_name, write_m4b, write_mp3s
from voiceclone_cli.speech.book.narrator import Doubt, Narrator, word_count
from voiceclone_cli.speech.book.script import chosen, language_of, voices_named, with_opening_voices
from voiceclone_cli.speech.library import Library
from voiceclone_cli.speech.plan import FindVoice, check_speed, plan
from voiceclone_cli.speech.voices import Speaker, UnknownVoiceError, Voices
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.marks import without_marks
from voiceclone_cli.text.pronunciations import words_only
from voiceclone_cli.text.readers.book import read_book
from voiceclone_cli.text.readers.chapters import Book, Chapter

_CHARACTERS_A_SECOND = 16.3  # of speech, with its pauses
_REAL_TIME_A_CORE = 2.2  # seconds of Kokoro's speech in a second
_CHECK_COST = 1.2


@dataclass(frozen=True)
class NarrateOptions(Options):
    book: PathLike  # EPUB, PDF, DOCX, HTML, Markdown or plain text
    output: PathLike | None = None  # an .m4b, or a folder for MP3s. By default NAME.m4b, here.
    _: KW_ONLY
    voice: PathLike | None = None  # a voice file, a preset's name or a blend
    voices: PathLike | None = None  # a folder. Marks then name its voices or presets, never paths.
    chapters: str | int | None = None  # such as "2-5,8"
    model: PathLike | None = None
    presets: PathLike | None = None
    lang: str | None = None
    speed: float | None = None
    lexicon: PathLike | None = None
    check: bool = False  # Whisper proofreads
    dry_run: bool = False  # makes no audio and writes no file

    @property
    def target(self) -> Path:
        return Path(self.output or f"{Path(self.book).stem}.m4b")

    @property
    def is_folder(self) -> bool:
        has_slash = os.fspath(self.output or "").endswith(("/", os.sep))
        return has_slash or not self.target.suffix or os.path.isdir(self.output or "")


@dataclass(frozen=True)
class Part:
    """A chapter, or something that is left out."""

    number: int
    title: str
    word_count: int
    seconds: float  # its length, which is an estimate until it has been spoken
    words: str | None = None  # in a dry run, the text as it will be read
    reason: str | None = None  # why it is left out
    start: float | None = None  # seconds into its file
    file: Path | None = None


@dataclass(frozen=True)
class Narrated:
    title: str
    author: str
    chapters: list[Part]
    left_out: list[Part]
    seconds: float  # of audio
    seconds_to_make: float | None = None  # a dry run's rough estimate
    output: Path | None = None
    made: int = 0  # pieces
    reused: int = 0
    retaken: int = 0  # pieces that the check replaced
    doubts: list[Doubt] = field(default_factory=list)  # what the check still hears as wrong
    cache: Path | None = None  # where the pieces of all books are kept
    cache_bytes: int = 0


@command(NarrateOptions)
def narrate(options: NarrateOptions) -> Narrated:
    """Read `book` aloud in `voice`. Called again, it makes only the pieces that it lacks."""
    check_speed(options.speed)
    lexicon = Lexicon.read(Path(options.lexicon)) if options.lexicon else None
    book = with_opening_voices(read_book(Path(options.book)))
    chapters = chosen(book, None if options.chapters is None else str(options.chapters))
    outline = _outline(book, chapters, lexicon, options)
    if options.dry_run:
        return outline
    if not chapters:
        raise InputError(
            f"{options.book} has only parts that are left out.", give("chapters", to="read them")
        )
    _check_outputs(book, chapters, options)
    if outline.left_out and options.chapters is None:
        parts = [f"{part.title} ({part.number})" for part in outline.left_out]
        notify("info", f"Not read: {some_of(parts)}.", give("chapters", to="include any"))

    narrator = _narrator(book, chapters, lexicon, options)
    _write(book, chapters, narrator, options)
    return _result(outline, book, narrator, options)


def _outline(
    book: Book, chapters: Sequence[Chapter], lexicon: Lexicon | None, options: NarrateOptions
) -> Narrated:
    def part(chapter: Chapter) -> Part:
        characters = sum(len(block.text) for block in chapter.document)
        seconds = round(characters / _CHARACTERS_A_SECOND / (options.speed or 1), 1)
        return Part(chapter.number, chapter.title, word_count(chapter.document), seconds)

    def words(chapter: Chapter) -> str:
        text = "\n\n".join(filter(None, (without_marks(block.text) for block in chapter.document)))
        return words_only(lexicon.apply(text) if lexicon else text)

    read = [replace(part(c), words=words(c) if options.dry_run else None) for c in chapters]
    numbers = {chapter.number for chapter in chapters}
    omitted = [c for c in book.chapters if c.omission and c.number not in numbers]
    left_out = [replace(part(chapter), reason=str(chapter.omission)) for chapter in omitted]
    seconds = sum(chapter.seconds for chapter in read)
    pace = _REAL_TIME_A_CORE * thread_count(options.settings.threads)
    to_make = round(seconds / pace * (_CHECK_COST if options.check else 1))
    return Narrated(book.title, book.author, read, left_out, round(seconds, 1), to_make)


def _check_outputs(book: Book, chapters: Sequence[Chapter], options: NarrateOptions) -> None:
    """Before hours are spent on them."""
    for package in ("av", "PIL"):
        require_extra("books", package, "Writing an audiobook")
    inputs = [Path(path) for path in (options.book, options.lexicon, options.voice) if path]
    if options.is_folder:
        for chapter in chapters:
            check_output(options.target / mp3_name(book, chapter), inputs)
    elif options.target.suffix.lower() in (".m4b", ".m4a"):
        check_output(options.target, inputs)
    else:
        raise InputError(
            f"{options.target} does not name an audiobook. End it in .m4b, or in / for a folder of"
            " MP3s."
        )


def _narrator(
    book: Book, chapters: Sequence[Chapter], lexicon: Lexicon | None, options: NarrateOptions
) -> Narrator:
    # A piece on each core is quicker than all cores on each piece.
    settings = load_config(options.config, threads=1)
    speaker, find = _cast(Voices(settings, options.model, options.presets), book, options)
    for name in {name for chapter in chapters for name in voices_named(chapter.document) if name}:
        find(name)  # so that a slip in the last chapter is refused now
    pause, whisper = (
        settings.say.pause_seconds,
        open_whisper(settings, 1) if options.check else None,
    )
    planner = partial(
        plan,
        pause_seconds=pause,
        speed=options.speed,
        lexicon=lexicon,
        find_voice=find,
        quick_start=False,
    )
    return Narrator(planner, speaker, pause, whisper, options.events)


def _cast(voices: Voices, book: Book, options: NarrateOptions) -> tuple[Speaker, FindVoice]:
    """The narrator speaks the book's language. A voice that a mark names keeps its own."""
    narrator, lang = voices.find(options.voice, options.lang), language_of(book)
    if lang and not options.lang and not narrator.lang.lower().startswith(lang):
        notify("info", f"The book's language is '{lang}'.", give("lang", to="read it in another"))
        narrator = replace(narrator, lang=lang)
    if options.voices is None:
        return narrator, cache(partial(voices.find, lang=options.lang))
    library = Library(voices, Path(options.voices))

    def listed(name: str) -> Speaker:
        if (speaker := library.find(name)) is None:
            hint = suggestion(name, (entry.name for entry in library.entries()))
            raise UnknownVoiceError(f"The book asks for {name!r}, which is no listed voice. {hint}")
        return replace(speaker, lang=options.lang or speaker.lang)

    return narrator, cache(listed)


def _write(
    book: Book, chapters: Sequence[Chapter], narrator: Narrator, options: NarrateOptions
) -> None:
    tracks, pieces = narrator.tracks(chapters, in_one_file=not options.is_folder), narrator.pieces
    claimed = options.target / "chapters" if options.is_folder else options.target
    with claiming(claimed), using_threads(options.settings.threads):
        try:
            if options.is_folder:
                write_mp3s(options.target, book, tracks, narrator.rate)
            else:
                write_m4b(options.target, book, tracks, narrator.rate, options.output is None)
        except (KeyboardInterrupt, CancelledError, VoicecloneError):
            if pieces.made or pieces.reused:
                notify(
                    "unfinished",
                    f"The book is not finished. What has been spoken is kept in {pieces.folder},"
                    " and the same command goes on from there.",
                )
            raise


def _result(outline: Narrated, book: Book, narrator: Narrator, options: NarrateOptions) -> Narrated:
    chapters, by_number = [], {chapter.number: chapter for chapter in book.chapters}
    for part in outline.chapters:
        if part.number in narrator.spans:
            (start, end), name = narrator.spans[part.number], mp3_name(book, by_number[part.number])
            file = options.target / name if options.is_folder else options.target
            chapters.append(replace(part, start=start, seconds=end - start, file=file))
    pieces = narrator.pieces
    return replace(
        outline,
        chapters=chapters,
        seconds=sum(part.seconds for part in chapters),
        seconds_to_make=None,
        output=options.target,
        made=pieces.made,
        reused=pieces.reused,
        retaken=narrator.proofreader.retaken if narrator.proofreader else 0,
        doubts=narrator.doubts,
        cache=pieces.folder,
        cache_bytes=pieces.size(),
    )
