// Books: the shelf, and adding to it.

import { at, get, upload } from "./api.js";
import { stateOf } from "./progress.js";
import { button, card, deleteWithUndo, dropZone, empty, h, heading, row } from "./ui.js";

export async function books({ refresh }) {
  const all = await get("/api/books");
  const add = async (file) => {
    const { id } = await upload("/api/books", file);
    location.hash = `books/${id}`;
  };
  const bookRow = ({ id, title, author, job }) =>
    row(
      title,
      h("p.hint", [author, stateOf(job) ?? "Not started"].filter(Boolean).join(" · ")),
      h("a.plain", { href: `#books/${id}`, "aria-label": `Open ${title}` }, "Open"),
      button("Delete", () => deleteWithUndo(at`/api/books/${id}`, title, refresh), {
        icon: "trash",
        kind: "icon",
        about: title,
      }),
    );
  return [
    heading(
      "Books",
      "Have a voice read a book or a long document, and get an audiobook with chapters.",
    ),
    card(
      "Your books",
      all.length
        ? h("ul", all.toReversed().map(bookRow))
        : empty("book", "There are none yet. Add one to choose its chapters."),
      dropZone("Add a book", "Or drop it here: EPUB, PDF, Word, a web page or plain text.", add, {
        multiple: false,
      }),
    ),
  ];
}
