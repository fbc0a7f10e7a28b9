"""An audiobook's files: one M4B with chapters, or a folder with an MP3 for each."""

import io
import re
import shutil
import struct
import tempfile
from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from voiceclone_cli.audio.io.encoding import FORMATS, SYNTHETIC_TAG, AacEncoder, resampled
from voiceclone_cli.audio.io.writing import stream_audio
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import some_of
from voiceclone_cli.base.output import replacing
from voiceclone_cli.base.types import Array
from voiceclone_cli.text.readers.chapters import Book, Chapter

Track = tuple[Chapter, Iterable[Array]]  # mono float32

_M4B = FORMATS[".m4b"]._replace(container="mp4")  # FFmpeg's "ipod" takes no cover
_COVER_SIDE = 1400  # pixels, at most
_MOST_COVER_PIXELS = 50_000_000
_MOST_NERO_CHAPTERS = 255  # past that, only QuickTime's list of chapters is whole
_LONGEST_NAME = 60  # characters of a title in a file's name
_UNSAFE = re.compile(r'[<>:"/\\|?*]')


class _Cover(NamedTuple):
    jpeg: bytes
    size: tuple[int, int]


def write_m4b(
    path: Path, book: Book, tracks: Iterable[Track], rate: int, is_default_name: bool
) -> None:
    """One stream for the whole book, since AAC pads each encoding and joined ones would drift."""
    its_rate, cover = _M4B.rate_for(rate), _cover(book)
    with (
        replacing(path, is_default_name) as scratch,
        closing(AacEncoder(scratch, _M4B, its_rate, synthetic=True)) as encoder,
    ):
        container = encoder.container
        container.container_options["brand"] = "M4B "
        if len(book.chapters) > _MOST_NERO_CHAPTERS:
            container.container_options["movflags"] += "+disable_chpl"
        # Three times as quick as the usual coder, which would be most of a run that reuses speech.
        container.streams.audio[0].codec_context.options["aac_coder"] = "fast"
        # Players take the album for the book, and the artist for its author. Type 2 is a book.
        container.metadata.update(title=book.title, album=book.title, artist=book.author)
        container.metadata.update(album_artist=book.author, genre="Audiobook", media_type="2")
        _attach(cover, container)
        marks: list[Any] = []
        end = 0
        for chapter, chunks in tracks:
            start = end
            for chunk in resampled(chunks, rate, its_rate):
                encoder.write(chunk)
                end += len(chunk)
            span = {"start": start, "end": end, "time_base": Fraction(1, its_rate)}
            marks.append({"id": len(marks), "metadata": {"title": chapter.title}} | span)
        container.set_chapters(marks)


def write_mp3s(folder: Path, book: Book, tracks: Iterable[Track], rate: int) -> None:
    """Each appears as soon as its chapter is done."""
    cover = _cover(book)
    for chapter, chunks in tracks:
        with (
            replacing(folder / mp3_name(book, chapter), is_default_name=True) as scratch,
            tempfile.TemporaryDirectory() as private,
        ):
            stream_audio(untagged := Path(private, "audio.mp3"), chunks, rate, 16, synthetic=False)
            with untagged.open("rb") as audio, scratch.open("wb") as file:
                file.write(_id3(book, chapter, cover))
                shutil.copyfileobj(audio, file)
    ours = {mp3_name(book, chapter) for chapter in book.chapters}
    if others := sorted(file.name for file in folder.glob("*.mp3") if file.name not in ours):
        notify("kept", f"{folder} has MP3s that are not this book's chapters: {some_of(others)}.")


def mp3_name(book: Book, chapter: Chapter) -> str:
    """Numbered so that any player sorts them."""
    title = " ".join(_UNSAFE.sub(" ", chapter.title).split())[:_LONGEST_NAME]
    digits = max(len(str(len(book.chapters))), 2)
    return f"{chapter.number:0{digits}} {title}".rstrip(". ") + ".mp3"


def _id3(book: Book, chapter: Chapter, cover: _Cover | None) -> bytes:
    """An ID3v2.3 tag. libsndfile writes no cover, and FFmpeg no comment that players show."""
    count = max(sum(not other.omission for other in book.chapters), chapter.number)
    texts = {"TIT2": chapter.title, "TALB": book.title, "TPE1": book.author, "TPE2": book.author}
    texts |= {"TRCK": f"{chapter.number}/{count}", "TCON": "Audiobook"}
    frames = {name: b"\1" + text.encode("utf-16") for name, text in texts.items() if text}
    frames["COMM"] = b"\0eng\0" + SYNTHETIC_TAG.encode()
    if cover:
        frames["APIC"] = b"\0image/jpeg\0\3\0" + cover.jpeg  # 3 is the front
    body = b"".join(struct.pack(">4sIH", n.encode(), len(x), 0) + x for n, x in frames.items())
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


def _cover(book: Book) -> _Cover | None:
    """As a plain JPEG, which every player shows."""
    from PIL import Image

    if not book.cover:
        return None
    try:
        with Image.open(io.BytesIO(book.cover), formats=("JPEG", "PNG", "GIF", "WEBP")) as picture:
            if picture.width * picture.height > _MOST_COVER_PIXELS:
                raise ValueError
            picture.thumbnail((_COVER_SIDE, _COVER_SIDE))
            page = Image.new("RGBA", picture.size, "white")
            page.alpha_composite(picture.convert("RGBA"))
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        notify("left out", "The cover is left out: it is damaged, huge, or not a JPEG or a PNG.")
        return None
    page.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=90)
    return _Cover(jpeg.getvalue(), page.size)


def _attach(cover: _Cover | None, container: Any) -> None:
    """This writes the file's header, so the tags must be set by now."""
    import av

    if cover:
        stream = container.add_stream("mjpeg")
        (stream.width, stream.height), stream.pix_fmt = cover.size, "yuvj420p"
        stream.disposition = av.stream.Disposition.attached_pic.value
        packet = av.Packet(cover.jpeg)
        packet.stream, packet.pts, packet.dts = stream, 0, 0
        container.mux(packet)
