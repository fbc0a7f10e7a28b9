import pytest

from voiceclone_cli.text.readers.any_text import read_any, read_files

PAGE = """\
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "http://www.w3.org/TR/xhtml11/DTD/xhtml11.dtd">
<html><head><title/></head>
<body><p>Café *one*</p><p>Two [pause:2s] three <break time="1s"/> four</p></body></html>
"""
BLOCKS = ["Café *one*", 'Two [pause:2s] three <break time="1s"/> four']


@pytest.mark.parametrize("name", ["a.xhtml", "a.HTML", "a.txt"])
def test_a_page_is_read_as_its_paragraphs_with_their_marks(tmp_path, name):
    (tmp_path / name).write_text(PAGE, "utf-8")
    assert [block.text for block in read_files([tmp_path / name], 1000)] == BLOCKS


def test_the_limit_counts_no_tags():
    assert [block.text for block in read_any(PAGE, most=60)] == BLOCKS
