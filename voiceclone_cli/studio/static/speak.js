// Speak: typed text aloud, at any speed, and the words that are to be said another way.

import { download, get, post } from "./api.js";
import { noVoices, speedField, voiceSelect, voices } from "./models.js";
import { playButton, spoken } from "./player.js";
import { actions, button, card, field, fill, form, h, heading, input, row, toast } from "./ui.js";

const MOST_CHARACTERS = 4096;

export async function speak() {
  const [all, entries] = await Promise.all([voices(), get("/api/pronunciations")]);
  const top = heading(
    "Speak",
    "Type anything. It starts speaking while the rest is still being made.",
  );
  if (!all.length) return [top, noVoices()];

  const [voice, pace] = [voiceSelect(all), speedField()];
  const box = h("textarea", { rows: 5, dir: "auto" }, sessionStorage.getItem("draft"));
  box.oninput = () => sessionStorage.setItem("draft", box.value);
  const text = () => {
    if (!box.value.trim()) throw new Error("Type something first.");
    if (box.value.length <= MOST_CHARACTERS) return box.value;
    throw new Error(
      `That is over ${MOST_CHARACTERS} characters. Shorten it, or have it read as a book.`,
    );
  };

  const say = playButton("Speak", () => spoken(text(), voice.value, pace.speed()), {
    kind: "primary",
  });
  say.classList.add("large", "alone");
  box.onkeydown = (event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && say.click();
  const saveAs = (format) => () =>
    download("POST", "/api/speech", {
      text: text(),
      voice: voice.value,
      speed: pace.speed(),
      format,
    });
  const keep = async () => {
    await post("/api/phrases", { text: text(), voice: voice.value });
    toast("It is on the board of phrases now.");
  };

  return [
    top,
    card(
      null,
      field("What to say", box),
      h("div.pair", field("Voice", voice), pace),
      actions(
        say,
        button("MP3", saveAs("mp3"), { icon: "download", about: "download" }),
        button("WAV", saveAs("wav"), { icon: "download", about: "download" }),
        button("Keep as a phrase", keep, { icon: "plus" }),
      ),
    ),
    pronunciations(entries, voice),
  ];
}

function pronunciations(entries, voice) {
  const [word, said] = ["Siobhan", "shiv-awn"].map((placeholder) =>
    input({ required: true, maxlength: 90, placeholder }),
  );
  const list = h("ul");
  const draw = () => {
    fill(list, entries.toReversed().map(entryRow));
    list.hidden = !entries.length;
  };
  const set = async (entry) => {
    await post("/api/pronunciations", entry);
    entries = await get("/api/pronunciations");
    draw();
  };
  const entryRow = ({ word, said }) =>
    row(
      word,
      h("p.hint", said),
      playButton("Play", () => spoken(word, voice.value), { kind: "icon", about: word }),
      button("Remove", () => set({ word }), { icon: "trash", kind: "icon", about: word }),
    );
  const add = async () => {
    await set({ word: word.value, said: said.value });
    toast(`From now on, every voice says ${word.value} that way.`);
    word.value = said.value = "";
  };

  draw();
  return card(
    "Is a word said wrongly?",
    h("p.hint", "Spell it the way that it sounds. Books and new phrases will say it that way too."),
    form(
      add,
      h("div.inline", field("The word", word), field("Sounds like", said), button("Correct it")),
    ),
    list,
  );
}
