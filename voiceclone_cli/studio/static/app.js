// The navigation. The address's #part names a screen, and may go on with an id.
//
// A screen is an async function of {id, signal, refresh} that returns its content. `refresh` draws
// it anew, and `signal` is aborted when it is left or drawn anew.

import { book } from "./book.js";
import { books } from "./books.js";
import { icon } from "./icons.js";
import { make } from "./make.js";
import { person } from "./person.js";
import { phrases } from "./phrases.js";
import { stopPlaying } from "./player.js";
import { speak } from "./speak.js";
import { clearToast, failed, fill, focusOn, h, heading, waiting } from "./ui.js";
import { voices } from "./voices.js";

const SECTIONS = {
  make: { title: "Make a voice", short: "Make", icon: "mic", screen: make, withId: person },
  voices: { title: "Voices", icon: "wave", screen: voices },
  speak: { title: "Speak", icon: "speak", screen: speak },
  phrases: { title: "Phrases", icon: "grid", screen: phrases },
  books: { title: "Books", icon: "book", screen: books, withId: book },
};
const stage = document.getElementById("screen");
let shown = new AbortController();

function place() {
  const [name, id] = location.hash.slice(1).split("/");
  return Object.hasOwn(SECTIONS, name) ? { name, id } : { name: "make" };
}

async function refresh() {
  shown.abort();
  const { signal } = (shown = new AbortController());
  const { name, id } = place();
  const { title, screen, withId = screen } = SECTIONS[name];
  const content = await (id ? withId : screen)({ id, signal, refresh }).catch((error) => [
    heading(title),
    failed(error.message, refresh),
  ]);
  if (!signal.aborted) fill(stage, content);
}

async function arrive(event) {
  const { name } = place();
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  }
  document.title = `${SECTIONS[name].title} · voiceclone`;
  document.querySelector("dialog")?.close();
  stopPlaying();
  clearToast();
  fill(stage, heading(SECTIONS[name].title), waiting("Getting this ready…"));
  scrollTo(0, 0);
  if (event) focusOn(stage.querySelector("h1"));
  await refresh();
}

const tabs = Object.entries(SECTIONS).map(([name, { title, short = title, icon: picture }]) =>
  h("a", { href: `#${name}` }, icon(picture), h("span.wide", title), h("span.narrow", short)),
);
fill(document.querySelector("nav"), tabs);
addEventListener("hashchange", arrive);
// A file that misses a drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(
    type,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
arrive();
