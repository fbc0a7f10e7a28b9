// Voices: listening, comparing, renaming, taking them elsewhere, and what has been deleted.

import { at, download, get, post, send, upload } from "./api.js";
import { voiceSelect, voices as allVoices } from "./models.js";
import { inTurn, playButton, spoken } from "./player.js";
import {
  actions,
  button,
  card,
  deleteWithUndo,
  dialog,
  dropZone,
  empty,
  field,
  form,
  h,
  heading,
  input,
  row,
  select,
  toast,
} from "./ui.js";

let sentence = "Hello. This is how I sound when I read to you.";

export async function voices({ refresh }) {
  const [all, deleted] = await Promise.all([allVoices(), get("/api/deleted")]);
  const [own, readyMade] = [true, false].map((kind) => all.filter((voice) => voice.own === kind));
  const sample = (name) => spoken(sentence, name);

  const voiceRow = ({ name, title, about, finished, own }) =>
    row(
      title,
      h("p.hint", finished ? about : `${about} · Not finished`),
      // Ready-made voices of several languages may have one title.
      playButton("Listen", () => sample(name), { about: `to ${title}${own ? "" : `, ${about}`}` }),
      own && button("More", () => manage(name, refresh), { icon: "more", about: `for ${name}` }),
    );
  const add = async (file) => {
    const { name } = await upload("/api/voices", file);
    await refresh();
    toast(`Added ${name}.`);
  };
  const none = empty(
    "wave",
    "You have no voice of your own yet.",
    h("a.primary", { href: "#make" }, "Make a voice"),
  );
  const folded = (title, ...content) => h("details.card", h("summary", title), content);

  return [
    heading("Voices", "Each voice is one small file. Download a copy, and keep it somewhere safe."),
    card(
      "Your voices",
      own.length ? h("ul", own.map(voiceRow)) : none,
      dropZone("Add a voice file", "Or drop it here.", add),
    ),
    all.length > 1 && comparison(all, sample),
    readyMade.length > 0 &&
      folded(`Ready-made voices (${readyMade.length})`, h("ul", readyMade.map(voiceRow))),
    deleted.length > 0 &&
      folded(
        `Deleted (${deleted.length})`,
        h(
          "ul",
          deleted.map((entry) => deletedRow(entry, refresh)),
        ),
      ),
  ];
}

function comparison(all, sample) {
  const [first, second] = [voiceSelect(all), voiceSelect(all, "other voice")];
  if (second.value === first.value) second.selectedIndex = first.selectedIndex ? 0 : 1;
  const words = input({ value: sentence, maxlength: 300, oninput: () => (sentence = words.value) });
  return card(
    "Compare",
    h("div.pair", field("First voice", first), field("Second voice", second)),
    field("What they say", words),
    actions(
      playButton("Play one after the other", () =>
        inTurn(sample(first.value), sample(second.value)),
      ),
    ),
  );
}

async function manage(name, refresh) {
  const route = at`/api/voices/${name}`;
  const app = select(await get(`${route}/apps`));
  const newName = input({ value: name, required: true, maxlength: 50 });
  dialog(name, (close) => {
    const rename = async () => {
      await send("PATCH", route, { name: newName.value });
      close();
      await refresh();
      toast(`Renamed to ${newName.value}.`);
    };
    const remove = () => deleteWithUndo(route, name, () => (close(), refresh()));
    const exportIt = () => download("GET", route + at`/apps/${app.value}`);
    return [
      form(rename, h("div.inline", field("Name", newName), button("Rename"))),
      form(
        exportIt,
        h("div.inline", field("Export for an app", app), button("Export")),
        h(
          "p.hint",
          "An export may hold the whole voice model, some 300 MB. It comes with instructions.",
        ),
      ),
      h(
        "div.spread",
        button("Download", () => download("GET", route), { icon: "download", kind: "primary" }),
        button("Delete", remove, { icon: "trash", kind: "danger" }),
      ),
    ];
  });
}

function deletedRow({ id, title, deleted }, refresh) {
  const route = at`/api/deleted/${id}`;
  const restore = async () => {
    await post(route);
    await refresh();
    toast(`${title}: restored.`);
  };
  const confirm = () =>
    dialog("Erase for good?", (close) => {
      const erase = () => send("DELETE", route).then(close).then(refresh);
      return [
        h("p", `${title} cannot be brought back after this.`),
        actions(button("Keep it", close), button("Erase", erase, { kind: "danger" })),
      ];
    });
  return row(
    title,
    h(
      "p.hint",
      new Date(deleted * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    ),
    button("Restore", restore, { about: title }),
    button("Erase", confirm, { icon: "trash", kind: "icon", about: title }),
  );
}
