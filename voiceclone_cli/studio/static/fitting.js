// A voice as it is made, and then beside the recording, with its score.

import { at, send } from "./api.js";
import { playButton, spoken, stored } from "./player.js";
import { jobCard, warningsOf } from "./progress.js";
import { actions, announce, button, card, duration, h, note } from "./ui.js";

export function fitting({ id, person, signal, refresh }) {
  const { job, result } = person;
  const backToTakes = () => send("DELETE", at`/api/people/${id}/job`).then(refresh);
  if (!result) {
    const wayOut = button("Discard, and go back to the takes", backToTakes);
    return jobCard({
      id,
      job,
      title: "Making the voice",
      scope: " in this step",
      wayOut,
      refresh,
      signal,
    });
  }

  const more = button("Record more", backToTakes, { icon: "mic" });
  if (!result.voice) {
    const where = h("a.primary", { href: "#voices" }, "See the voices");
    return card(
      "The voice was made",
      h("p", "It has since been renamed or deleted."),
      actions(where, more),
    );
  }
  announce("The voice is ready.");
  const choose = () => localStorage.setItem("voice", result.voice);
  return [
    card(
      "The voice is ready",
      h(
        "p",
        `It is called ${result.voice}, and was made from ${duration(result.speech_seconds)} of speech.`,
      ),
      sideBySide(id, person),
      actions(h("a.primary", { href: "#speak", onclick: choose }, "Speak with it"), more),
    ),
    card("How alike is it?", score(result)),
    warningsOf(job),
  ];
}

function sideBySide(id, { takes, prompts, result }) {
  const used = takes.filter((take) => take.speech_seconds);
  const take = used.find((each) => each.text && !each.faults.length) ?? used[0];
  const text = take?.text ?? prompts[0];
  const side = (title, sound) =>
    h("div.side", h("p.title", title), playButton("Play", sound, { about: title }));
  return h(
    "div.pair",
    take && side("The recording", () => stored(at`/api/people/${id}/takes/${take.id}`)),
    side("The new voice", () => spoken(text, result.voice)),
  );
}

function score({ likeness, has_encoder, improved, word_check, advice }) {
  const unscored = has_encoder ? " To measure it fairly needs 20 seconds of speech." : "";
  return [
    !improved &&
      note("It is no nearer to the recording than when it began. Record more, somewhere quiet."),
    likeness ? scale(likeness) : h("p", `Judge it by ear.${unscored}`),
    word_check &&
      h(
        "p",
        `In a test of its words, ${Math.round(100 * word_check.misheard)}% of the sounds were misheard.`,
      ),
    advice && h("p", advice),
  ];
}

function scale({ stranger, voice, person, share }) {
  const percent = Math.round(100 * Math.max(0, Math.min(1, share)));
  const [low, own, high] = [stranger, voice, person].map((value) => value.toFixed(2));
  return [
    h(
      "p",
      `On speech that it was not made from, it scores ${own}. ` +
        `That is ${percent}% of the way from a stranger to the person.`,
    ),
    h(
      "div.stack.tight",
      h("progress", { value: percent, max: 100, "aria-label": "Likeness" }),
      h("div.spread", h("p.hint", `A stranger: ${low}`), h("p.hint", `The person: ${high}`)),
    ),
    h(
      "p.hint",
      "A computer gave these scores, and the voice was made to please it. Trust your ears more.",
    ),
  ];
}
