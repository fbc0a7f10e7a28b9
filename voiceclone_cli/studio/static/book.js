// One book: choosing its chapters, following the narration, and taking the audiobook.

import { at, get, link, post, send } from "./api.js";
import { icon } from "./icons.js";
import { noVoices, speedField, voiceSelect, voices } from "./models.js";
import { jobCard, warningsOf } from "./progress.js";
import { actions, announce, button, card, count, duration, field, form, h, heading } from "./ui.js";

export async function book({ id, signal, refresh }) {
  const route = at`/api/books/${id}`;
  const { title, author, chapters, job, has_audio } = await get(route);
  const top = heading(title, author, { href: "#books", label: "Books" });
  const chooseAgain = button("Choose again", () => send("DELETE", `${route}/job`).then(refresh));
  const audio = link(`${route}/audio`);
  const download = (kind, label) =>
    h(`a.${kind}`, { href: audio, download: true }, icon("download"), label);

  if (job?.state === "done") {
    announce("The audiobook is ready.");
    const player = h("audio", {
      controls: true,
      src: audio,
      preload: "metadata",
      "aria-label": title,
    });
    const advice = h("p", "It is an M4B file, which audiobook players open with its chapters.");
    const next = actions(download("primary", "Download"), chooseAgain);
    return [top, card("The audiobook is ready", advice, player, next), warningsOf(job)];
  }
  if (job)
    return [
      top,
      jobCard({ id, job, title: "Reading the book", wayOut: chooseAgain, refresh, signal }),
    ];

  const all = await voices();
  if (!all.length) return [top, noVoices()];
  const [voice, pace, list] = [voiceSelect(all), speedField(), chapterList(chapters)];
  const start = async () => {
    await post(`${route}/job`, {
      voice: voice.value,
      speed: pace.speed(),
      chapters: list.chosen(),
    });
    await refresh();
    scrollTo(0, 0);
  };
  return [
    top,
    card("Chapters", list),
    card(
      "The reader",
      form(
        start,
        h("div.pair", field("Voice", voice), pace),
        actions(
          button("Make the audiobook", null, { kind: "primary" }),
          has_audio && download("plain", "Download the last one"),
        ),
      ),
    ),
  ];
}

/** A tick for each chapter. Its `chosen()` gives their numbers. */
function chapterList(chapters) {
  const ticks = chapters.map(({ reason }) => h("input", { type: "checkbox", checked: !reason }));
  const chosen = () => chapters.filter((_, index) => ticks[index].checked);
  const total = h("p.hint", { role: "status" });
  const sum = () => {
    const seconds = chosen().reduce((sum, chapter) => sum + chapter.seconds, 0);
    total.textContent = `${count(chosen().length, "chapter")}, about ${duration(seconds)} of audio`;
  };
  const tickAll = (checked) => () => sum(ticks.forEach((tick) => (tick.checked = checked)));
  const item = ({ title, seconds, reason }, index) => {
    const length = h(
      "span.hint",
      reason ? `Usually left out · ${duration(seconds)}` : duration(seconds),
    );
    return h("li", h("label.check", ticks[index], h("span", title), length));
  };

  sum();
  const element = h(
    "div.stack",
    h(
      "div.spread",
      total,
      actions(
        button("All", tickAll(true), { about: "chapters" }),
        button("None", tickAll(false), { about: "of the chapters" }),
      ),
    ),
    h("ul.chapters", { onchange: sum }, chapters.map(item)),
  );
  return Object.assign(element, { chosen: () => chosen().map((chapter) => chapter.number) });
}
