import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceclone_cli.text.normalise import normalise

READINGS = """
They raised $4M last spring. | They raised four million dollars last spring.
The gum cost $0.05. | The gum cost five cents.
$1, $3.50 or £1.01 | one dollar, three dollars and fifty cents or one pound and one penny
€2.5 million, US$5bn | two point five million euros, five billion US dollars
$3-5 or 20 EUR | three to five dollars or twenty euros
a $20 bill, $9/month | a twenty dollar bill, nine dollars per month
King George III was ill. | King George the Third was ill.
Chapter IV | Chapter four
Elizabeth I reigned before World War I. | Elizabeth the First reigned before World War one.
Henry VIII's wives saw Rocky II. | Henry the Eighth's wives saw Rocky two.
The fort fell in 1683. | The fort fell in sixteen eighty-three.
1683 soldiers | one thousand six hundred eighty-three soldiers
the 1990s and '80s | the nineteen nineties and eighties
1905, 2005, 1914-18 | nineteen oh five, two thousand five, nineteen fourteen to eighteen
March 3, 2021 | March third, twenty twenty-one
on 4 July 1776 | on the fourth of July seventeen seventy-six
Mon, Jan. 5th | Monday, January fifth
2024-01-15 | January fifteenth, twenty twenty-four
3/4/2025 | March fourth, twenty twenty-five
The shop opens at 8:00. | The shop opens at eight o'clock.
8:05 pm or 14:30 | eight oh five PM or fourteen thirty
9am-5pm | nine AM to five PM
Come at 10 a.m. Then wait. | Come at ten AM. Then wait.
the 21st and 102nd | the twenty-first and one hundred second
Allow 3-5 days. | Allow three to five days.
500-1000 people | five hundred to one thousand people
10–20% | ten to twenty percent
Add 1/2 cup. | Add one half cup.
1 1/2 tsp, 2¾ kg, 2/3 | one and a half teaspoons, two and three quarters kilograms, two thirds
3/4 cup, 5/8 inch | three quarters of a cup, five eighths of an inch
due 12/25, on 3/4 of it | due December twenty-fifth, on three quarters of it
Act II, Scene iv of WWII | Act two, Scene four of World War two
5 ft 10 in tall, 12 oz., no more | five feet ten inches tall, twelve ounces, no more
1e-5 | one times ten to the power of minus five
Call 1-800-FLOWERS | Call one, eight zero zero-FLOWERS
$x^2$ costs $5 or $6 | x squared costs five dollars or six dollars
open 24/7 | open twenty-four seven
Dial 555-0142 today. | Dial five five five, zero one four two today.
(212) 555-0199 | two one two, five five five, zero one nine nine
+44 20 7946 0958 | plus four four, two zero, seven nine four six, zero nine five eight
Call 911. | Call nine one one.
The shelf is 80cm wide. | The shelf is eighty centimeters wide.
a 5 km run at 1 m/s | a five kilometer run at one meter per second
3 m², 16GB, 5 in the box | three square meters, sixteen gigabytes, five in the box
-5 °F or 20°C | minus five degrees Fahrenheit or twenty degrees Celsius
1.5M users in seat 12B | one point five million users in seat twelve B
10 - 3 = 7, 2*3, 4x4 | ten minus three equals seven, two times three, four by four
007, .5, 1,000,000 | zero zero seven, point five, one million
St. Louis is on Main St. near Mt. Hood. | Saint Louis is on Main Street near Mount Hood.
He lives on Elm St. The end. | He lives on Elm Street. The end.
Dr. Lee Jr. vs. No. 5 | Doctor Lee Junior versus Number five
12 Oak Dr. is near. | twelve Oak Drive is near.
Cats, e.g. lions, etc. Then dogs. | Cats, for example lions, etcetera. Then dogs.
Shut th' gate. | Shut the gate.
See https://example.com/a-b?x=1. | See example dot com slash a dash b.
me@test.org, notes.txt | me at test dot org, notes dot txt
v2.0.1 of C++ & C# | version two point zero point one of C plus plus and C sharp
$10 Million, $4 M, €5,50 | ten million dollars, four million dollars, five euros and fifty cents
₹1,00,000 or the $2 bill | one hundred thousand rupees or the two dollar bill
In 1649, Charles I lost. | In sixteen forty-nine, Charles the First lost.
Martin Luther King III | Martin Luther King the Third
clause (iv), pages ii and xiv | clause (four), pages two and fourteen
Vol. I, World War II-era | Volume one, World War two-era
3-1/2 inches, 1/2 an hour | three and a half inches, half an hour
1/2-3/4 cup | one half to three quarters of a cup
1/8 tsp. salt, 1-1/2 in. wide | one eighth teaspoon salt, one and a half inches wide
Rated 4.5/5, it scored 9/10. | Rated four point five out of five, it scored nine out of ten.
50-50, 1st-3rd, 3/2 | fifty fifty, first to third, three over two
between 1990-1995 | between nineteen ninety and nineteen ninety-five
10x20cm or 3 x 4 m | ten by twenty centimeters or three by four meters
9.8 m/s², 10 Kg | nine point eight meters per second squared, ten kilograms
90 bpm, 6'2 | ninety beats per minute, six foot two
10^-3, mc^2 | ten to the power of minus three, mc squared
100s of 737s in 5s | hundreds of seven hundred thirty-sevens in five seconds
555–0142 ext. 12 | five five five, zero one four two extension twelve
Vol. 2 No. 3 is no. 1. | Volume two Number three is number one.
It took 5 sec. 20 came. | It took five seconds. twenty came.
Baker St. Station, on Mount St. Helens | Baker Street Station, on Mount Saint Helens
Meet at Oak St. Tomorrow is fine. | Meet at Oak Street. Tomorrow is fine.
On Monday St. Kilda won. | On Monday Saint Kilda won.
King Jr. Day, a Sr. Engineer, DR. LEE | King Junior Day, a Senior Engineer, DOCTOR LEE
Mon-Fri, on Sat. and in Jan. at 00:00 | Monday to Friday, on Saturday and in January at midnight
It takes 3~5 days. | It takes three to five days.
$3~$5, 9am~5pm, 2 ～ 4 kg | three to five dollars, nine AM to five PM, two to four kilograms
In 2020 ~5 came. | In twenty twenty about five came.
It moves 40 litres/day. | It moves forty litres per day.
5 mg/kg/day, 3 times/week | five milligrams per kilogram per day, three times per week
10%/year in km/h | ten percent per year in kilometers per hour
$2/1M tokens, 4 g/24 h | two dollars per one million tokens, four grams per twenty-four hours
5 pupils/class, 2 cats/dogs | five pupils per class, two cats/dogs
2x–3x, 100 yds | two times to three times, one hundred yards
JAN-MAR, Q1-Q3 | January to March, Q one to Q three
Hi Im Tom, M-Mary | Hi I'm Tom, Muh—Mary
It is shut Jan-Mar. | It is shut January to March.
Oct.–Dec. 2024, Monday–Friday | October to December twenty twenty-four, Monday to Friday
Jan 5-Mar 3, between May-June | January fifth to March third, between May and June
two colours, viz. red and blue | two colours, namely red and blue
a firm no. 5 people left | a firm no. five people left
He told me no. 3 days passed. | He told me no. three days passed.
Wait a sec. 2 more. | Wait a sec. two more.
the no. 1 hits, Symphony No. 5 opens | the number one hits, Symphony Number five opens
my 5mg tablet, two 10 ml doses | my five milligram tablet, two ten milliliter doses
Give her 5mg daily. | Give her five milligrams daily.
The 5 km took 200 g flour. | The five kilometers took two hundred grams flour.
W-what? | Wuh—what?
B-b-but I c-can't. Th-that's it. | Buh—buh—but I kuh—can't. The—that's it.
Nooo! It's sooo goood, yesss. | No! It's so good, yes.
im tired, ill call, Dont go pls | I'm tired, I'll call, Don't go please
Ring 111. | Ring one one one.
Call us on 116 123. | Call us on one one six, one two three.
Text HOME to 85258. | Text HOME to eight five two five eight.
dial 999 or 112 | dial nine nine nine or one one two
She called 150 times. | She called one hundred fifty times.
Call 125 people. | Call one hundred twenty-five people.
Room 101, 221B Baker St. | Room one oh one, two twenty-one B Baker Street.
a 9" pan, 2" deep | a nine inch pan, two inches deep
"I am 9" she said. | "I am nine" she said.
2 x 400g tins, 1 c. sugar | two four hundred gram tins, one cup sugar
Heat to 80C for 1h 30m. | Heat to eighty degrees Celsius for one hour thirty minutes.
It costs 50p. See 2c. | It costs fifty pence. See two c.
2x + 3 = 9, x - y = 2 | two x plus three equals nine, x minus y equals two
3 × 10⁸, 2x faster | three times ten to the power of eight, two times faster
$AAPL fell, x >= 1 | AAPL fell, x at least one
John 3:16, Genesis 1:1-3 | John three, sixteen, Genesis one, one to three
(Ps. 119:105; 23:1) | (Ps. one hundred nineteen, one hundred five; twenty-three, one)
Ask John 4:30 pm, Mark 9:30-10:00 | Ask John four thirty PM, Mark nine thirty to ten o'clock
a 1:10 ratio, 1:50,000 | a one to ten ratio, one to fifty thousand
She ran 3:43.13. | She ran three forty-three point one three.
$5 million dollars, $20 bucks | five million dollars, twenty bucks
a $3 billion-dollar fund | a three billion dollar fund
a $20-a-month plan | a twenty dollar-a-month plan
R$20, S$40, Rs. 5 crore | twenty reais, forty Singapore dollars, five crore rupees
€1.234,50 | one thousand two hundred thirty-four euros and fifty cents
3s. 6d. or £2 10s. | three shillings and six pence or two pounds ten shillings.
67m people ran 100m | sixty-seven million people ran one hundred meters
two B-52s | two B-fifty-twos
7oz/200g | seven ounces or two hundred grams
100ml/3½fl oz | one hundred milliliters or three and a half fluid ounces
5g/100ml | five grams per one hundred milliliters
200C/400F | two hundred degrees Celsius or four hundred degrees Fahrenheit
180°C/gas 4 | one hundred eighty degrees Celsius or gas four
1½-2 hours, 1 lb. 4 oz. of it | one and a half to two hours, one pound four ounces of it
50/60Hz, 120/80 mmHg | fifty or sixty hertz, one hundred twenty over eighty millimeters of mercury
90/60 mmHg | ninety over sixty millimeters of mercury
C$5 million dollars | five million Canadian dollars
a 60/40% split | a sixty forty percent split
25 Nm, 0x1F | twenty-five newton meters, zero x one F
12 W 34th St, Figure 2g | twelve W thirty-fourth Street, Figure two g
Step 1 - 2 eggs, Day 1 - 3 | Step one - two eggs, Day one to three
in 1999 — 20 more | in nineteen ninety-nine — twenty more
51°30′26″N, 2° W | fifty-one degrees thirty minutes twenty-six seconds north, two degrees west
Open File > Save. | Open File, Save.
Cats > Dogs | Cats greater than Dogs
The world No 1 said No 5 times. | The world Number one said No five times.
Step 2m back. | Step two meters back.
£5, 10s of them | five pounds, tens of them
Mme. Bovary | Madame Bovary
"""


@pytest.mark.parametrize("line", READINGS.strip().split("\n"))
def test_written_forms_are_read_as_people_say_them(line):
    written, spoken = line.split(" | ")
    assert normalise(written, "en") == spoken


@pytest.mark.parametrize(
    "prose",
    [
        "I told George I was ill, and the part I like is the book I read.",
        "Mary I think is here. George I know.",
        "After the War I went home. So did I.",
        "Malcolm X had an IV drip and vitamin C. MIX it, DC said.",
        "Jan said no. May we march in? It’s a well-known co-op — isn't it?",
        "Because of John I was late. Ask Jan. Sat in the Sun. We use vi.",
        "I. Newton wrote it.\n\nV. Woolf did not.",
        "I like data viz. The data viz tools work day/night and/or week/month on the page/s.",
        "My D-drive, a T-test, an S-shaped D-Day, R-rated B-ball, a re-read e-mail, so-so.",
        "Hmmm, AAA and IEEE. Jony Ive is ill in Freiburg im Breisgau; the id is wont to cant.",
        "J. K. Rowling sat in the sun. “Go,” I said...\n\nI did.",
    ],
)
def test_plain_prose_passes_unchanged(prose):
    assert normalise(prose, "en") == prose


def test_an_outlines_numerals_are_all_numbers():
    assert (
        normalise("I. Aims\n\nII. Means\n\nV. End", "en") == "one. Aims\n\ntwo. Means\n\nfive. End"
    )


def test_a_british_date_has_its_day_first():
    assert normalise("3/4/2025", "en-GB") == "the third of April, twenty twenty-five"


PIECES = "0 1 12 007 1990 2,500 . , : / - – $ € % ° ' s th am km in I IV May St. No. x M + ( ) ½"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([" ", " ", "9" * 30, *PIECES.split()]), max_size=12).map("".join))
def test_no_digit_is_left_and_no_number_is_lost(text):
    spoken = normalise(text, "en")
    assert not re.search("[0-9]", spoken)
    assert re.search("[a-z]", spoken) or not re.search("[0-9]", text)
