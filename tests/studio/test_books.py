import pytest

pytestmark = pytest.mark.slow


def test_a_book_may_name_a_listed_voice_and_never_a_path(studio, voice_file, tmp_path):
    pytest.importorskip("av")

    def narrated(voice):
        (path := tmp_path / "book.md").write_text(f"# One\n\nHello. [voice:{voice}] Good day.")
        book = f"/api/books/{studio.upload('/api/books', path)['id']}"
        studio.post(f"{book}/job", voice="af_heart", chapters=[1])
        return studio.ended(book)

    studio.upload("/api/voices", voice_file)
    refused = narrated(voice_file)
    assert not refused["has_audio"] and "no listed voice" in refused["job"]["error"]
    assert narrated("Ann")["has_audio"]
