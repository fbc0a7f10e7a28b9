// Phrases: a board of things to say with one press.

import { at, download, get, post, upload } from "./api.js";
import { icon } from "./icons.js";
import { voiceSelect, voices } from "./models.js";
import { play, stored } from "./player.js";
import { recorder } from "./recorder.js";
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
  toast,
} from "./ui.js";

let isEditing = false;

export async function phrases({ refresh }) {
  const all = await get("/api/phrases"); // needs no model, so the board works from the start
  const categories = Map.groupBy(all, (phrase) => phrase.category);
  const add = button("Add a phrase", () => addPhrase([...categories.keys()], refresh), {
    icon: "plus",
    kind: "primary",
  });
  const top = heading("Phrases", "Press a phrase, and it plays at once.");
  if (!all.length) {
    return [
      top,
      card(
        null,
        empty("grid", "Keep what you often say here, typed or in your own recording.", add),
      ),
    ];
  }

  const tile = ({ id, text, speaker }) => {
    const route = at`/api/phrases/${id}`;
    const source = h("span.hint", icon(speaker ? "wave" : "mic"), speaker ?? "Own recording");
    const face = h("button.tile", h("span", { dir: "auto" }, text), source);
    face.onclick = async () => {
      const press = (face.press = {});
      face.classList.add("playing");
      await play(stored(route));
      if (face.press === press) face.classList.remove("playing");
    };
    const remove = () => deleteWithUndo(route, `“${text}”`, refresh);
    return h(
      "li",
      face,
      isEditing && button("Delete", remove, { icon: "trash", kind: "danger", about: text }),
    );
  };
  const edit = () => refresh((isEditing = !isEditing));
  return [
    top,
    [...categories].map(([name, some]) =>
      h("section.stack", h("h2", name), h("ul.board", some.map(tile))),
    ),
    actions(
      add,
      button(isEditing ? "Done deleting" : "Delete some", edit, {
        icon: isEditing ? "check" : "trash",
      }),
      button("Export as WAV files", () => download("GET", "/api/phrases/zip"), {
        icon: "download",
      }),
    ),
  ];
}

async function addPhrase(categories, refresh) {
  const voice = voiceSelect(await voices());
  const text = input({ required: true, maxlength: 500, autofocus: true });
  const category = input({ maxlength: 50, list: "categories", placeholder: "General" });
  const words = () => {
    if (!text.value.trim())
      throw new Error("Type the phrase first, so that the board can show it.");
    return { text: text.value, category: category.value };
  };
  const closed = new AbortController();

  const element = dialog("Add a phrase", (close) => {
    const added = async () => {
      close();
      await refresh();
      toast("The phrase is on the board.");
    };
    const addSpoken = () => post("/api/phrases", { ...words(), voice: voice.value }).then(added);
    const addRecorded = async (file) => upload("/api/phrases/recorded", file, words()).then(added);
    const microphone = recorder(() => {
      words();
      return (wav) => addRecorded(new File([wav], "Recording.wav"));
    }, closed.signal);
    microphone.toggle.className = "plain";
    return [
      form(
        addSpoken,
        field("The phrase", text),
        field("Category", category),
        h(
          "datalist",
          { id: "categories" },
          categories.map((value) => h("option", { value })),
        ),
        voice.length > 0 &&
          h(
            "div.inline",
            field("Voice", voice),
            button("Add in this voice", null, { kind: "primary" }),
          ),
      ),
      h("h3", "Or use a real recording"),
      actions(microphone.toggle, microphone.level),
      microphone.status,
      microphone.unsaved,
      dropZone("Choose a recording", "Or drop it here.", addRecorded, { multiple: false }),
    ];
  });
  element.addEventListener("close", () => closed.abort());
}
