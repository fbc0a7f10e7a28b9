import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceclone_cli.text.normalise import normalise

READINGS = {
    "es": """
el 05/03/2024 | el cinco de marzo de dos mil veinticuatro
1999-12-01 | primero de diciembre de mil novecientos noventa y nueve
antes del 15/08, ene-mar | antes del quince de agosto, enero a marzo
a las 14:30 o a la 1:00 | a las catorce y treinta o a la una
12,50 € | doce euros con cincuenta céntimos
$1,500 MXN, 21 £ | mil quinientos pesos mexicanos, veintiuna libras
1.000.000 €, 2,5 M€ | un millón de euros, dos coma cinco millones de euros
1 hora, 1 día, 200 personas | una hora, un día, doscientas personas
el n.º 1 mundial | el número uno mundial
había 1 que tenía 21 | había uno que tenía veintiuno
el 1.º piso, la 3.ª vez, el 2do | el primer piso, la tercera vez, el segundo
Felipe VI, Alfonso XIII, Isabel II | Felipe sexto, Alfonso trece, Isabel segunda
siglos V y XVI, tomo IV | siglos quinto y dieciséis, tomo cuatro
la II Guerra Mundial | la segunda Guerra Mundial
el Sr. Ruiz, la Dra. Paz y D. Luis | el señor Ruiz, la doctora Paz y don Luis
a 180º o 25 ºC | a ciento ochenta grados o veinticinco grados Celsius
1/2 taza, 3/4 kg | media taza, tres cuartos de kilogramo
3~5 litros/día, 50 % | tres a cinco litros por día, cincuenta por ciento
Llama al 612 345 678 | Llama al seis uno dos, tres cuatro cinco, seis siete ocho
En 2020 ha subido | En dos mil veinte ha subido
en EE.UU., etc. Fin | en Estados Unidos, etcétera. Fin
ana@correo.es | ana arroba correo punto es
Juan 3:16 y Génesis 1:1-3 | Juan tres, dieciséis y Génesis uno, uno a tres
Juan llega a las 3:16 | Juan llega a las tres y dieciséis
200 especies, 300 policías | doscientas especies, trescientos policías
""",
    "fr": """
au 3e étage | au troisième étage
le 1er, la 1re, la 2nde, le 21ème | le premier, la première, la seconde, le vingt-et-unième
M. Morel, Mme Roux et M. le maire | monsieur Morel, madame Roux et monsieur le maire
à 14h30, 1 h 05, 9h-18h | à quatorze heures trente, une heure cinq, neuf heures à dix-huit heures
Louis XIV, François Ier, Charles X | Louis quatorze, François premier, Charles dix
le XIXe siècle, la Ve République | le dix-neuvième siècle, la cinquième République
le 01/06/2024 | le premier juin deux mille vingt-quatre
lun. 3 févr. 2025 | lundi trois février deux mille vingt-cinq
1 250,05 € | mille deux cent cinquante euros et cinq centimes
3 Md€, 12 € 50. | trois milliards d'euros, douze euros et cinquante centimes.
-5 °C, 1,5 km, 8 Go | moins cinq degrés Celsius, un virgule cinq kilomètre, huit gigaoctets
M. et Mme Roux | monsieur et madame Roux
7j/7, version 2.0.1 | sept jours sur sept, version deux point zéro point un
1 pincée, 2 c. à soupe, n° 5 | une pincée, deux cuillères à soupe, numéro cinq
06 12 30 50 20 | zéro six, douze, trente, cinquante, vingt
15/20, 2 l'ont vu | quinze sur vingt, deux l'ont vu
l'Exode 20:13 (Jn 3:16) | l'Exode vingt, treize (Jn trois, seize)
1 carotte, 1 silence | une carotte, un silence
""",
    "it": """
Carlo V, Luigi XIV, Elisabetta II | Carlo quinto, Luigi quattordicesimo, Elisabetta seconda
nel V secolo a.C. | nel quinto secolo avanti Cristo.
l'XI secolo, la III edizione | l'undicesimo secolo, la terza edizione
il 1° maggio, 3° piano, a 30° | il primo maggio, terzo piano, a trenta gradi
05/03/2024 | cinque marzo duemilaventiquattro
alle 14.30, ore 9:00 | alle quattordici e trenta, ore nove
€ 12,50, 2 mln di euro | dodici euro e cinquanta centesimi, due milioni di euro
il dott. Rossi e la Sig.ra Neri | il dottor Rossi e la signora Neri
dall'Avv. Neri | dall'avvocato Neri
3 set a 0, 3 set 2000 | tre set a zero, tre settembre duemila
1 spicchio, 1 cipolla, 1 uovo | uno spicchio, una cipolla, un uovo
Luca 15:11-32 | Luca quindici, undici a trentadue
all'1:30 | all'una e trenta
""",
    "pt": """
R$ 12,50 | doze reais e cinquenta centavos
R$ 1,00, R$ 0,99 | um real, noventa e nove centavos
R$ 5 mil, US$ 3 bi | cinco mil reais, três bilhões de dólares
05/03/24, 1º/03 | cinco de março de dois mil e vinte e quatro, primeiro de março
das 2h às 10h30 | das duas horas às dez horas e trinta
D. Pedro II, D. Maria I, século XXI | dom Pedro segundo, dona Maria primeira, século vinte e um
R$ 10-20 | dez a vinte reais
João 3:16, com João 14:30 h | João três, dezesseis, com João catorze horas e trinta
2 maçãs, 2 mães | duas maçãs, duas mães
12º andar, 2ª vez | décimo segundo andar, segunda vez
2 xícaras, 2 dias, 2 mil pessoas | duas xícaras, dois dias, duas mil pessoas
200 g, 1/3 da massa | duzentos gramas, um terço da massa
venceu por 2 x 1, em 10x | venceu por dois a um, em dez vezes
""",
}


@pytest.mark.parametrize(
    ("lang", "line"),
    [(lang, line) for lang, lines in READINGS.items() for line in lines.strip().split("\n")],
)
def test_written_forms_are_read_as_people_say_them(lang, line):
    written, spoken = line.split(" | ")
    assert normalise(written, lang) == spoken


@pytest.mark.parametrize(
    ("lang", "prose"),
    [
        ("es", "Ve a por rayos X y vitamina D. Luego vino Juan V. Gómez con un CD de talla XL."),
        ("es", "¿Malcolm X? MI casa da al mar -dijo ella- y no es de nadie."),
        ("fr", "Le vent. Ce Ver de J. M. Morel et de Jean M. Roux. Me voici. La Vie, dit-il."),
        ("it", "I ragazzi e I secoli bui. Vi dico: DI qui. Io ho la vitamina C. Va bene."),
        ("pt", "Vi o raio X no mar. Ter ou não ter, dez vezes."),
    ],
)
def test_plain_prose_passes_unchanged(lang, prose):
    assert normalise(prose, lang) == prose


PIECES = "0 1 12 007 1990 2,500 1.000 . , : / - – $ € R$ % ° º ª e er h km M mil I IV mar ^ x + ½"


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([" ", " ", "9" * 30, *PIECES.split()]), max_size=12).map("".join),
    st.sampled_from(list(READINGS)),
)
def test_no_digit_is_left_and_no_number_is_lost(text, lang):
    spoken = normalise(text, lang)
    assert not re.search("[0-9]", spoken)
    assert re.search("[a-z]", spoken) or not re.search("[0-9]", text)
