// The voice model: a banner while it is first downloaded, and the controls that choose a voice.

import { get, pause, post } from "./api.js";
import { progressBar } from "./progress.js";
import { actions, button, card, empty, field, fill, h, note } from "./ui.js";

const banner = document.getElementById("models");
let installed = watch();

async function watch() {
  const bar = progressBar();
  const reason = h("p.hint", "This happens once. Meanwhile, you can start recording.");
  for (;;) {
    const models = await get("/api/models").catch(() => ({})); // the screen tells of that
    if (!models.is_installing) return fill(banner, models.error && failure(models.error));
    if (models.progress) {
      if (!bar.isConnected) fill(banner, card(null, bar, reason));
      bar.update(models.progress);
    }
    await pause(models.progress ? 0.5 : 0.1);
  }
}

function failure(message) {
  const retry = async () => {
    await post("/api/models");
    await (installed = watch());
    dispatchEvent(new Event("hashchange"));
  };
  const text = `The voice model could not be set up. ${message} You can still record.`;
  return card(null, note(text), actions(button("Try again", retry)));
}

export const whenInstalled = () => installed;

export async function voices() {
  await installed;
  return get("/api/voices");
}

export const noVoices = () =>
  empty("wave", "There is no voice yet.", h("a.primary", { href: "#make" }, "Make a voice"));

/** A list of voices that remembers the last choice under `key`, from one screen to the next. */
export function voiceSelect(all, key = "voice") {
  const option = ({ name, title }) => h("option", { value: name }, title);
  const groups = Map.groupBy(all, ({ own, about }) => (own ? "Your voices" : about));
  const element = h(
    "select",
    [...groups].map(([label, some]) => h("optgroup", { label }, some.map(option))),
  );
  const last = localStorage.getItem(key);
  if (all.some((voice) => voice.name === last)) element.value = last;
  element.onchange = () => localStorage.setItem(key, element.value);
  return element;
}

/** A labelled slider. Its `speed()` is 1 for the voice's own pace. */
export function speedField() {
  const slider = h("input", { type: "range", min: 0.5, max: 2, step: 0.05, value: 1 });
  const element = field("Speed", slider);
  slider.oninput = () => {
    slider.ariaValueText = slider.value === "1" ? "usual" : `${Math.round(slider.value * 100)}%`;
    element.firstChild.textContent = `Speed: ${slider.ariaValueText}`;
  };
  slider.oninput();
  return Object.assign(element, { speed: () => Number(slider.value) });
}
