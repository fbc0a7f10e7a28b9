// Recording from the microphone, as a WAV file.

import { stopPlaying } from "./player.js";
import { actions, announce, button, fill, h, note, relabel, toast } from "./ui.js";

const MOST_SECONDS = 120;
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it beside the address bar, and try again.",
  NotFoundError: "No microphone was found. Plug one in, or add a recording from a file.",
};
const OTHER_ADVICE = "The microphone could not be opened. Close other programs that use it.";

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
 * A Record button with a level meter. `save` gets the WAV, and can be tried again if it fails.
 * When `signal` is aborted, as on leaving the screen, what has been said is saved.
 */
export function recorder(save, signal, check = () => {}) {
  const level = h("meter.level", { "aria-label": "Microphone level", hidden: true });
  const status = h("div", { role: "status" });
  const toggle = button("Record", () => (finish ? stop() : start()), {
    icon: "mic",
    kind: "primary",
  });
  const stay = (event) => event.preventDefault();
  let finish = null;

  async function start() {
    check();
    stopPlaying();
    fill(status);
    finish = await listen((peak, seconds) => {
      level.value = Math.max(1 + Math.log10(peak + 1e-6) / 3, level.value - 0.004); // over 60 dB
      if (seconds > MOST_SECONDS) stop();
    });
    if (signal.aborted) return finish();
    addEventListener("beforeunload", stay);
    show(true);
    announce("Recording.");
  }

  async function stop() {
    const recording = finish();
    finish = null;
    show(false);
    await store(recording);
  }

  async function store(recording) {
    fill(status, h("p.hint", "Listening to it…"));
    try {
      fill(status, await save(recording));
    } catch (error) {
      const again = error.isRefusal ? null : button("Save it again", () => store(recording));
      const unsaved = `The recording is not saved. ${error.message}`;
      // Once its screen has been left, `status` is out of sight.
      if (signal.aborted) toast(unsaved, { isError: true, action: again });
      else fill(status, h("div.stack", note(error.message), again && actions(again)));
    }
    removeEventListener("beforeunload", stay);
  }

  function show(isRecording) {
    relabel(toggle, ...(isRecording ? ["Stop", "stop"] : ["Record", "mic"]));
    toggle.classList.toggle("recording", isRecording);
    level.hidden = !isRecording;
  }

  signal.addEventListener("abort", () => finish && stop());
  toggle.classList.add("large");
  return { toggle, level, status, isRecording: () => Boolean(finish) };
}
