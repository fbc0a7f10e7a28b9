// Make a voice: whose, in which language, and the recordings that were begun before.

import { at, get, post } from "./api.js";
import { stateOf } from "./progress.js";
import {
  actions,
  button,
  card,
  count,
  deleteWithUndo,
  field,
  form,
  h,
  heading,
  input,
  row,
  select,
} from "./ui.js";

const STEPS = [
  ["Record", "Read short sentences aloud, or add recordings that you have. Aim for a minute."],
  ["Wait", "The voice takes some minutes to make. You can do other things meanwhile."],
  ["Speak", "Type anything, keep phrases at hand, or have it read a book."],
];

export async function make({ refresh }) {
  const { people, languages } = await get("/api/people");
  const name = input({ required: true, maxlength: 50, placeholder: "My voice" });
  const lang = select(languages);
  const begin = async () => {
    const { id } = await post("/api/people", { name: name.value, lang: lang.value });
    location.hash = `make/${id}`;
  };

  const personRow = ({ id, name, takes, job }) => {
    const remove = () =>
      deleteWithUndo(at`/api/people/${id}`, `the recordings of ${name}`, refresh);
    return row(
      name,
      h("p.hint", [count(takes, "take"), stateOf(job)].filter(Boolean).join(" · ")),
      h("a.plain", { href: `#make/${id}`, "aria-label": `Open ${name}` }, "Open"),
      button("Delete", remove, { icon: "trash", kind: "icon", about: `the recordings of ${name}` }),
    );
  };

  return [
    heading("Make a voice", "From a minute of speech, make a voice that can read any text."),
    people.length > 0
      ? card("Go on with", h("ul", people.toReversed().map(personRow)))
      : h(
          "ol.steps",
          STEPS.map(([title, text]) => h("li", h("p.title", title), h("p.hint", text))),
        ),
    card(
      "A new voice",
      form(
        begin,
        h("div.pair", field("Name of the voice", name), field("Language", lang)),
        actions(button("Begin", null, { kind: "primary" })),
      ),
    ),
  ];
}
