// One person's takes: reading the sentences, hearing how each came out, and starting the fit.

import { at, get, post, upload } from "./api.js";
import { fitting } from "./fitting.js";
import { whenInstalled } from "./models.js";
import { playButton, stored } from "./player.js";
import { recorder } from "./recorder.js";
import {
  actions,
  button,
  card,
  deleteWithUndo,
  dropZone,
  duration,
  empty,
  fill,
  form,
  h,
  heading,
  note,
  row,
} from "./ui.js";

const FREE_PROMPT =
  "Talk about anything for ten seconds or so: your day, or a place that you like.";

export async function person({ id, signal, refresh }) {
  const route = at`/api/people/${id}`;
  let person = await get(route);
  const top = (lead) => heading(person.name, lead, { href: "#make", label: "Make a voice" });
  if (person.job) return [top(), fitting({ id, person, signal, refresh })];

  const [meter, list] = [h("div.stack.tight"), h("div")];
  const [task, prompt] = [h("h2"), h("p.prompt", { "aria-live": "polite" })];
  const skipped = new Set();
  let retaking = null;
  let text;

  const microphone = recorder(() => {
    const query = { text, replaces: retaking?.id ?? "" };
    return (recording) => saveTake(recording, query);
  }, signal);

  async function saveTake(recording, { text, replaces }) {
    const file = new File([recording], `Take ${person.takes.length + 1}.wav`);
    // A take that waited to be saved may find that the one it was to replace has gone.
    if (!person.takes.some((take) => take.id === replaces)) replaces = "";
    const added = await upload(`${route}/takes`, file, { text, replaces });
    if (retaking?.id === replaces) retaking = null;
    await reload();
    const take = person.takes.find((each) => each.id === added.id);
    if (!take.faults.length) return note("That was a good take.", "good");
    const again = button("Retake it", () => retake(take), { icon: "redo" });
    return h(
      "div.stack",
      take.faults.map((fault) => note(fault)),
      actions(again),
    );
  }

  const unlessRecording = (action) => (take) => {
    if (microphone.isRecording()) throw new Error("Stop the recording first.");
    fill(microphone.status);
    action(take);
    draw();
  };
  const skip = unlessRecording(() => (retaking ? (retaking = null) : skipped.add(text)));
  const retake = unlessRecording((take) => {
    retaking = take;
    microphone.toggle.focus();
  });
  const skipButton = button("Skip", skip);

  async function reload() {
    person = await get(route);
    draw();
  }

  function draw() {
    const done = new Set(person.takes.map((take) => take.text));
    const next = person.prompts.find((each) => !done.has(each) && !skipped.has(each));
    if (!microphone.isRecording()) text = (retaking ? retaking.text : next) ?? "";
    task.textContent = retaking
      ? `Again, in place of ${retaking.name}`
      : text
        ? "Read this aloud"
        : "In your own words";
    if (prompt.textContent !== (text || FREE_PROMPT)) prompt.textContent = text || FREE_PROMPT;
    prompt.lang = text ? person.lang : "en";
    skipButton.textContent = retaking ? "Keep the old take" : "Skip";
    skipButton.hidden = !retaking && !text;
    fill(meter, speechMeter(person));
    const none = empty("mic", "Your takes will appear here. Each is saved as soon as you stop.");
    fill(list, person.takes.length ? h("ul", person.takes.toReversed().map(takeRow)) : none);
  }

  function takeRow(take) {
    const address = route + at`/takes/${take.id}`;
    const quiet = (icon) => ({ icon, kind: "icon", about: take.name });
    const verdict = take.faults.length
      ? take.faults
      : [`Good: ${duration(take.speech_seconds)} of speech.`];
    return row(
      take.name,
      [
        take.text && h("p.hint", { lang: person.lang }, take.text),
        verdict.map((line) => note(line, take.faults.length ? "warning" : "good")),
        take.notes.map((line) => note(line)),
      ],
      playButton("Play", () => stored(address), quiet("play")),
      button("Retake", () => retake(take), quiet("redo")),
      button("Remove", () => deleteWithUndo(address, take.name, reload), quiet("trash")),
    );
  }

  const consent = h("input", { type: "checkbox", required: true });
  const fit = async () => {
    if (microphone.isRecording()) throw new Error("Stop the recording first.");
    await whenInstalled();
    await post(`${route}/job`, { consent: consent.checked });
    await refresh();
    scrollTo(0, 0);
  };

  draw();
  return [
    top(
      "Find a quiet room, and speak as you would to a friend. You can rest, and come back any day.",
    ),
    h(
      "section.card.stack",
      task,
      prompt,
      actions(microphone.toggle, skipButton, microphone.level),
      microphone.status,
      microphone.unsaved,
      meter,
    ),
    card(
      "Takes",
      list,
      dropZone("Add recordings", "Or drop them here: phone memos, videos or sound files.", (file) =>
        upload(`${route}/takes`, file).then(reload),
      ),
    ),
    card(
      "When you are ready",
      form(
        fit,
        h("label.check", consent, h("span", person.consent)),
        actions(button("Make the voice", null, { kind: "primary" })),
      ),
    ),
  ];
}

function speechMeter({ good_seconds: good, goal_seconds: goal }) {
  const advice =
    good >= goal ? "That is enough. Make the voice below." : "More gives a nearer voice.";
  return [
    h("progress", { value: Math.min(good, goal), max: goal, "aria-label": "Good speech" }),
    h(
      "div.spread",
      h("p.title", `${Math.floor(good)} of ${duration(goal)} of good speech`),
      h("p.hint", advice),
    ),
  ];
}
