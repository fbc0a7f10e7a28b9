// Long work as it goes on: a download, a fit or a narration.

import { at, get, pause, post } from "./api.js";
import { actions, announce, button, card, duration, fill, h, note } from "./ui.js";

export const isActive = (job) => ["waiting", "running", "stopping"].includes(job?.state);

/** A few words for a list. */
export function stateOf(job) {
  const names = {
    waiting: "Waiting its turn",
    stopped: "Stopped",
    failed: "Failed",
    done: "Finished",
  };
  return job && (names[job.state] ?? "In progress");
}

/** A bar under its stage. `update` takes a report of progress, and the seconds that are left. */
export function progressBar(scope = "") {
  const [stage, amount] = [h("p.title"), h("p.hint")];
  const bar = h("progress", { "aria-label": "Progress" });
  const element = h("div.stack.tight", stage, bar, amount);
  element.update = ({ stage: name, done, total, in_bytes }, seconds) => {
    if (stage.textContent !== name) announce((stage.textContent = name));
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    const megabytes = (bytes) => Math.round(bytes / 1e6);
    const share = in_bytes
      ? `${megabytes(done)} of ${megabytes(total)} MB.`
      : `${Math.floor((100 * done) / total)}%.`;
    const left = seconds ? ` About ${duration(Math.ceil(seconds / 10) * 10)} left${scope}.` : "";
    amount.textContent = total ? share + left : "Working…";
  };
  return element;
}

/**
 * A card that follows the job on `id`, and calls `refresh` when it ends.
 * For a job that has stopped or failed, it offers to resume, beside the button `wayOut`.
 */
export function jobCard({ id, job, title, scope, wayOut, refresh, signal }) {
  const order = (verb) => post(at`/api/jobs/${id}/${verb}`);
  if (!isActive(job)) {
    const resume = () => order("resume").then(refresh);
    return card(
      job.error ? "That did not work" : "Stopped",
      job.error ? note(job.error) : h("p", "The work so far is kept. It can go on from there."),
      actions(button(job.error ? "Try again" : "Resume", resume, { kind: "primary" }), wayOut),
    );
  }

  const [bar, trouble] = [progressBar(scope), h("div", { role: "status" })];
  const draw = ({ state, progress, seconds_left }) => {
    const pending = { waiting: "Waiting for other work to end", stopping: "Saving the work" }[
      state
    ];
    bar.update(pending || !progress ? { stage: pending ?? "Starting" } : progress, seconds_left);
  };
  (async () => {
    while (isActive(job) && !signal.aborted) {
      draw(job);
      await pause(0.5);
      try {
        job = await get(at`/api/jobs/${id}`);
        fill(trouble);
      } catch (error) {
        if (!trouble.textContent) fill(trouble, note(error.message));
      }
    }
    if (!signal.aborted) refresh();
  })();
  return card(
    title,
    bar,
    trouble,
    h(
      "p",
      "You can use the other screens, or close this tab. The work goes on while the studio runs.",
    ),
    actions(button("Stop for now", () => order("cancel"), { icon: "stop" })),
  );
}

export function warningsOf(job) {
  const notes = job.warnings.map((text) => note(text));
  return (
    notes.length > 0 && h("details.card", h("summary", "Worth knowing"), h("div.stack", notes))
  );
}
