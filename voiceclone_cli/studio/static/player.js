// Playing audio. One thing plays at a time, and a new one stops the last.

import { link, request } from "./api.js";
import { button, clearComplaint, complain, relabel } from "./ui.js";

const PCM_RATE = 24_000;
let current = new AbortController();
let context;

export const stopPlaying = () => current.abort();

/** Plays `sound`, a function of an AbortSignal that resolves when it has been heard. */
export async function play(sound) {
  clearComplaint();
  current.abort();
  current = new AbortController();
  await sound(current.signal).catch(complain);
}

export const stored = (route) => (signal) =>
  new Promise((resolve, reject) => {
    const audio = new Audio(link(route));
    const fail = () => reject(new Error("That could not be played. Reload the page."));
    signal.addEventListener("abort", () => resolve(audio.pause()));
    audio.onended = resolve;
    audio.onerror = fail;
    audio.play().catch(fail);
  });

/** Speech, which starts with its first piece while the rest is made. */
export const spoken = (input, voice, speed) => async (signal) => {
  context ??= new AudioContext({ sampleRate: PCM_RATE });
  const output = new GainNode(context);
  output.connect(context.destination);
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  stopped.then(() => output.disconnect());

  const body = { input, voice, speed, response_format: "pcm" };
  const reader = (await request("POST", "/v1/audio/speech", body, signal)).body.getReader();
  const next = () =>
    reader.read().catch((error) => {
      throw signal.aborted ? error : new Error("The speech was cut short. Try again.");
    });
  let [end, ended, rest] = [0, null, new Uint8Array()];
  for (let part = await next(); !part.done; part = await next()) {
    const bytes = new Uint8Array(rest.length + part.value.length);
    bytes.set(rest);
    bytes.set(part.value, rest.length);
    const samples = new Int16Array(bytes.buffer, 0, bytes.length >> 1);
    rest = bytes.slice(samples.byteLength); // half of a sample
    if (!samples.length) continue;
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: PCM_RATE });
    buffer.copyToChannel(
      Float32Array.from(samples, (sample) => sample / 32768),
      0,
    );
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(output);
    // Counted in samples, so that pieces join without a click.
    end = Math.max(end, Math.ceil((context.currentTime + 0.02) * PCM_RATE));
    source.start(end / PCM_RATE);
    end += samples.length;
    ended = new Promise((resolve) => (source.onended = resolve));
  }
  await Promise.race([ended, stopped]);
};

export const inTurn =
  (...sounds) =>
  async (signal) => {
    for (const sound of sounds) if (!signal.aborted) await sound(signal);
  };

/** A button that plays what `choose` returns, and stops it when it is pressed again. */
export function playButton(label, choose, options = {}) {
  const element = button(label, null, { icon: "play", ...options });
  const show = (words, iconName) => {
    relabel(element, words, iconName);
    element.classList.toggle("playing", iconName === "stop");
    if (options.about) element.ariaLabel = `${words} ${options.about}`;
  };
  element.type = "button";
  element.onclick = async () => {
    if (element.matches(".playing")) return stopPlaying();
    show("Stop", "stop");
    await play(async (signal) => choose()(signal));
    show(label, "play");
  };
  return element;
}
