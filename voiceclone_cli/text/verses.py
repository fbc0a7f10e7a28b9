"""Chapter and verse, as in "John 3:16" or "Juan 3:16-18", which would be taken for a time."""

import re
from collections.abc import Callable

from voiceclone_cli.text.rule import Match, before, rewrites
from voiceclone_cli.text.typography import unaccented

# In English, Spanish, French, Italian and Portuguese, without accents.
_BOOKS = """
Genesis Genese Genesi Exodus Exodo Exode Esodo Leviticus Levitico Levitique Numbers Numeros Nombres
Numeri Deuteronomy Deuteronomio Deuteronome Joshua Josue Giosue Judges Jueces Juges Giudici Juizes
Ruth Rut Rute Samuel Samuele Kings Reyes Rois Re Reis Chronicles Cronicas Chroniques Cronache Ezra
Esdras Esdra Nehemiah Nehemias Nehemie Neemia Neemias Esther Ester Job Giobbe Jo Psalm Psalms Salmo
Salmos Salmi Psaume Psaumes Proverbs Proverbios Proverbes Proverbi Ecclesiastes Eclesiastes
Ecclesiaste Qoelet Songs Solomon Cantares Cantique Cantiques Cantico Cantici Canticos Isaiah Isaias
Isaie Esaie Isaia Jeremiah Jeremias Jeremie Geremia Lamentations Lamentaciones Lamentazioni
Lamentacoes Ezekiel Ezequiel Ezechiel Ezechiele Daniel Daniele Hosea Oseas Osee Osea Oseias Joel
Gioele Amos Obadiah Abdias Abdia Obadias Jonah Jonas Giona Micah Miqueas Michee Michea Miqueias
Nahum Naum Habakkuk Habacuc Abacuc Habacuque Zephaniah Sofonias Sophonie Sofonia Haggai Hageo Aggee
Aggeo Ageu Zechariah Zacarias Zacharie Zaccaria Malachi Malaquias Malachie Malachia
Matthew Mateo Matthieu Matteo Mateus Mark Marcos Marc Marco Luke Lucas Luc Luca John Juan Jean
Giovanni Joao Acts Hechos Actes Atti Atos Romans Romanos Romains Romani Corinthians Corintios
Corinthiens Corinzi Galatians Galatas Galates Galati Ephesians Efesios Ephesiens Efesini
Philippians Filipenses Philippiens Filippesi Colossians Colosenses Colossiens Colossesi Colossenses
Thessalonians Tesalonicenses Thessaloniciens Tessalonicesi Tessalonicenses Timothy Timoteo Timothee
Titus Tito Tite Philemon Filemon Filemone Filemom Hebrews Hebreos Hebreux Ebrei Hebreus James
Santiago Jacques Giacomo Tiago Peter Pedro Pierre Pietro Jude Judas Giuda Revelation Apocalipsis
Apocalypse Apocalisse Apocalipse Quran Coran Corano Sura Surah
"""
_SHORT = """
Gen Gn Ex Lev Lv Num Nm Deut Dt Sam Ps Sal Sl Prov Eccl Isa Jer Ezek Ez Dn Matt Mt Mk Mc Lk Lc Jn
Gv Hch Rom Rm Cor Gal Eph Ef Phil Col Thess Tim Heb Jas Pet Rev Ap
"""
_NAMES = frozenset([*_BOOKS.split(), *_SHORT.split(), *(f"{name}." for name in _SHORT.split())])
_NUMBER = "[1-9][0-9]{0,2}"  # a zero before it, as in 8:05, shows a time


@rewrites(
    rf"(?<=[\w.] ){_NUMBER}:{_NUMBER}(?:(?:[-–]|[,;] ){_NUMBER}:{_NUMBER}|[-–]{_NUMBER})*"
    r"(?![0-9]|[-–:.,][0-9]| ?(?:[aApP]\.?[mM]|h|hs|hrs|horas|heures)\b)",
    needs="[0-9]:[1-9]",
)
def verse(match: Match, cardinal: Callable[[int], str], to: str) -> str:
    """`cardinal` spells a number in the text's language, and `to` is its word for a range."""
    name = unaccented(re.split(r"[^\w.]|[0-9]", before(match)[:-1])[-1])
    if name.islower() or name.capitalize() not in _NAMES:
        return match[0]
    said = re.sub("[-–]", f" {to} ", match[0]).replace(":", ", ")
    return re.sub("[0-9]+", lambda number: cardinal(int(number[0])), said)
