"""Small books in each format, made as their usual programs make them."""

import zipfile

CONTAINER = """<?xml version="1.0"?>
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="OPS/book.opf" media-type="application/oebps-package+xml"/>
</rootfiles></container>"""


def xhtml(body):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml"'
        f' xmlns:epub="http://www.idpf.org/2007/ops"><head><title/></head><body>{body}</body></html>'
    )


def write_epub(path, files, contents=(), version=3, cover=None, extra=None, outside=()):
    """`files` maps a name to its body, in the spine's order. `contents` has (title, href) pairs."""
    items = [
        f'<item id="f{n}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"/>'
        for n, name in enumerate(files)
    ]
    spine = "".join(
        f'<itemref idref="f{n}" linear="{"no" if name in outside else "yes"}"/>'
        for n, name in enumerate(files)
    )
    members = {f"OPS/{name}": xhtml(body) for name, body in files.items()}
    if contents and version == 3:
        links = "".join(f'<li><a href="{href}">{title}</a></li>' for title, href in contents)
        members["OPS/nav.xhtml"] = xhtml(f'<nav epub:type="toc"><ol>{links}</ol></nav>')
        items.append('<item id="nav" href="nav.xhtml" properties="nav"/>')
    elif contents:
        points = "".join(
            f'<navPoint><navLabel><text>{title}</text></navLabel><content src="{href}"/></navPoint>'
            for title, href in contents
        )
        members["OPS/toc.ncx"] = (
            f'<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap>{points}</navMap></ncx>'
        )
        items.append('<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>')
    if cover:
        members["OPS/front.png"] = cover
        items.append('<item id="p" href="front.png" media-type="image/png"/>')
    items.append('<item id="css" href="style.css" media-type="text/css"/>')
    members["OPS/book.opf"] = (
        '<package xmlns="http://www.idpf.org/2007/opf">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>The Lamp</dc:title>'
        '<dc:creator>Ann Lee</dc:creator><dc:language>en</dc:language><meta name="cover"'
        f' content="p"/></metadata><manifest>{"".join(items)}</manifest><spine>{spine}</spine>'
        "</package>"
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/epub+zip")
        archive.writestr("META-INF/container.xml", CONTAINER)
        for name, content in sorted((members | (extra or {})).items(), reverse=True):
            archive.writestr(name, content)
    return path


def texts(book):
    """The title and the blocks' texts of each chapter that is read."""
    return [(c.title, [b.text for b in c.document]) for c in book.chapters if not c.omission]


def left_out(book):
    return {
        c.omission.name: " ".join(b.text for b in c.document) for c in book.chapters if c.omission
    }
