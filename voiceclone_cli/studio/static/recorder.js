// Recording from the microphone, as a WAV file.

import { saveAs } from "./api.js";
import { stopPlaying } from "./player.js";
import { actions, announce, button, fill, h, note, relabel } from "./ui.js";

const MOST_SECONDS = 120;
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it beside the address bar, and try again.",
  NotFoundError: "No microphone was found. Plug one in, or add a recording from a file.",
};
const OTHER_ADVICE = "The microphone could not be opened. Close other programs that use it.";

// The recordings that only this tab has: each from its start until it is saved or let go.
const atRisk = new Set();
addEventListener("beforeunload", (event) => atRisk.size && event.preventDefault());

/** Opens the microphone. Returns the function that closes it and gives the recording. */
async function listen(onLevel) {
  // A browser's processing would be copied into the voice.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(ADVICE[error.name] ?? OTHER_ADVICE);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("/static/capture.js");
  const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "capture", mono);
  const blocks = [];
  capture.port.onmessage = ({ data }) => {
    blocks.push(Int16Array.from(data, (x) => Math.round(Math.max(-1, Math.min(1, x)) * 32767)));
    onLevel(Math.max(...data.map(Math.abs)), (blocks.length * data.length) / context.sampleRate);
  };
  context.createMediaStreamSource(stream).connect(capture);
  return () => {
    capture.port.onmessage = null;
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    return wav(blocks, context.sampleRate);
  };
}

function wav(blocks, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const [words, halves] = [(...x) => Uint32Array.from(x), (...x) => Uint16Array.from(x)];
  const format = ["fmt ", words(16), halves(1, 1), words(rate, 2 * rate), halves(2, 16)];
  return new Blob(["RIFF", words(36 + size), "WAVE", ...format, "data", words(size), ...blocks]);
}

/**
 * A Record button with a level meter. `begin` is called as a recording starts, and gives the
 * function that saves its WAV. One that fails to save waits in `unsaved` for the user's choice.
 * When `signal` is aborted, as on leaving the screen, what has been said is saved.
 */
export function recorder(begin, signal) {
  const level = h("meter.level", { "aria-label": "Microphone level", hidden: true });
  const status = h("div", { role: "status" });
  const unsaved = h("div.unsaved");
  const toggle = button("Record", () => (finish ? stop() : start()), {
    icon: "mic",
    kind: "primary",
  });
  const aboveEveryScreen = document.getElementById("unsaved");
  let finish = null;
  let take = null;

  async function start() {
    const save = begin();
    stopPlaying();
    fill(status);
    finish = await listen((peak, seconds) => {
      level.value = Math.max(1 + Math.log10(peak + 1e-6) / 3, level.value - 0.004); // over 60 dB
      if (seconds > MOST_SECONDS) stop();
    });
    if (signal.aborted) return finish();
    atRisk.add((take = { save }));
    show(true);
    announce("Recording.");
  }

  async function stop() {
    take.wav = finish();
    finish = null;
    show(false);
    await store(take);
  }

  async function store(take) {
    fill(status, h("p.hint", "Listening to it…"));
    try {
      fill(status, await take.save(take.wav));
      letGo(take);
    } catch (error) {
      fill(status);
      // Only what is refused at once, such as silence, is let go unasked.
      if (!error.isRefusal || take.notice || signal.aborted) return offer(take, error.message);
      letGo(take);
      fill(status, note(error.message));
    }
  }

  function offer(take, why) {
    const choices = actions(
      button("Save it again", () => store(take), { icon: "redo" }),
      button("Download it", () => saveAs("Recording.wav", take.wav), { icon: "download" }),
      button("Discard it", () => letGo(take), { icon: "trash", kind: "danger" }),
    );
    if (!take.notice) {
      take.notice = h("div.card.stack", { role: "alert" });
      (signal.aborted ? aboveEveryScreen : unsaved).append(take.notice);
      take.notice.scrollIntoView({ block: "nearest" });
    }
    fill(take.notice, note(`The recording is not saved. ${why}`), choices);
  }

  function letGo(take) {
    if (take.notice) fill(take.notice); // which moves the focus out of it
    take.notice?.remove();
    atRisk.delete(take);
  }

  function show(isRecording) {
    relabel(toggle, ...(isRecording ? ["Stop", "stop"] : ["Record", "mic"]));
    toggle.classList.toggle("recording", isRecording);
    level.hidden = !isRecording;
  }

  signal.addEventListener("abort", () => {
    aboveEveryScreen.append(...unsaved.children);
    if (finish) stop();
  });
  toggle.classList.add("large");
  return { toggle, level, status, unsaved, isRecording: () => Boolean(finish) };
}
