// The parts that every screen is made of. Strings only ever become text nodes.

import { at, post, send } from "./api.js";
import { icon } from "./icons.js";

/** An element, as in h("p.hint", {lang: "en"}, "Words"). Children that are false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Replaces what is in `parent`. If the focus was there, it goes to the same control, or near. */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (!focused) return;
  const nameOf = (control) => control.ariaLabel ?? control.textContent;
  const twin = [...parent.querySelectorAll(focused.tagName)].find(
    (c) => nameOf(c) === nameOf(focused),
  );
  const heading = parent.querySelector("h1, h2") ?? document.querySelector("h1");
  focusOn(parent.contains(focused) ? focused : (twin ?? heading));
}

export function focusOn(element) {
  if (element?.tabIndex < 0) element.tabIndex = -1; // which lets a heading take the focus
  element?.focus({ preventScroll: true });
}

/** For a screen reader alone. */
export function announce(text) {
  document.getElementById("spoken").textContent = text;
}

/** A message at the foot of the page. An error or an offer stays until it is closed. */
export function toast(text, { isError = false, action } = {}) {
  const dialog = document.querySelector("dialog[open] [role=alert]");
  if (dialog && isError) return fill(dialog, note(text));
  const close = button("Close", clearToast, { icon: "close", kind: "icon" });
  const message = h(`div.toast${isError ? ".error" : ""}`, h("p", text), action, close);
  fill(document.getElementById("toast"), message);
  if (!isError && !action) setTimeout(() => message.isConnected && clearToast(), 10_000);
}

export const clearToast = () => fill(document.getElementById("toast"));

export function clearComplaint() {
  if (document.querySelector(".toast.error")) clearToast();
  document.querySelector("dialog [role=alert]")?.replaceChildren();
}

export function complain(error) {
  if (error.name !== "AbortError") toast(error.message, { isError: true });
}

/** Runs `action` once at a time, with `control` shown as busy, and tells of a failure. */
export async function busyWith(control, action) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  clearComplaint();
  try {
    await action();
  } catch (error) {
    complain(error);
  } finally {
    control.ariaBusy = null;
  }
}

/** `about` ends the name that a screen reader hears. A button with no `action` submits its form. */
export function button(label, action, { icon: name, kind = "plain", about } = {}) {
  const fullName = about && `${label} ${about}`;
  const type = action ? "button" : "submit";
  const element = h(`button.${kind}`, { type, "aria-label": fullName });
  if (action) element.onclick = () => busyWith(element, action);
  if (kind === "icon") element.title = label;
  relabel(element, label, name);
  return element;
}

export function relabel(element, label, iconName) {
  const words = h(element.matches(".icon") ? "span.unseen" : "span", label);
  element.replaceChildren(...(iconName ? [icon(iconName)] : []), words);
}

export function form(action, ...children) {
  const element = h("form.stack", children);
  element.onsubmit = (event) => {
    event.preventDefault();
    busyWith(event.submitter ?? element, action);
  };
  return element;
}

export const field = (label, control) => h("label.field", h("span", label), control);
export const input = (attributes) =>
  h("input", { autocomplete: "off", dir: "auto", ...attributes });
export const actions = (...children) => h("div.actions", children);
export const card = (title, ...children) =>
  h("section.card.stack", title && h("h2", title), children);
export const note = (text, kind = "warning") =>
  h(`p.note.${kind}`, icon(kind === "good" ? "check" : "alert"), h("span", text));

export function select(labels) {
  return h(
    "select",
    Object.entries(labels).map(([value, label]) => h("option", { value }, label)),
  );
}

export function heading(title, lead, back) {
  const up = back && h("a.back", { href: back.href }, icon("back"), back.label);
  return h("div.heading", up, h("h1", title), lead && h("p.lead", lead));
}

/** A list's item: a title over its details, with controls beside them. */
export const row = (title, details, ...controls) =>
  h("li.row", h("div.about", h("p.title", title), details), actions(controls));

export const waiting = (text) => h("div.state", { role: "status" }, h("div.spinner"), h("p", text));
export const empty = (name, text, ...next) => h("div.state", icon(name), h("p", text), next);
export const failed = (text, retry) =>
  h("div.state.error", { role: "alert" }, icon("alert"), h("p", text), button("Try again", retry));

/** A modal dialog. `content` gets the function that closes it. */
export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  const close = () => element.close();
  const top = h(
    "div.spread",
    h("h2", title),
    button("Close", close, { icon: "close", kind: "icon" }),
  );
  element.append(h("div.stack", top, content(close), h("div", { role: "alert" })));
  document.body.append(element);
  element.showModal();
  return element;
}

/** Takes files that are dropped on it or chosen by its button, and hands them over in turn. */
export function dropZone(label, hint, onFile, { multiple = true } = {}) {
  const words = h("p.hint", { role: "status" }, hint);
  const picker = h("input", { type: "file", hidden: true, multiple });
  const choose = button(label, null, { icon: "upload" });
  const zone = h("div.drop", choose, words, picker);
  const take = (files) =>
    busyWith(choose, async () => {
      const failures = [];
      for (const file of files) {
        words.textContent = `Reading ${file.name}…`;
        await onFile(file).catch((error) => failures.push([file.name, error.message]));
      }
      words.textContent = hint;
      picker.value = "";
      const lines = failures.map(([name, why]) => (why.includes(name) ? why : `${name}: ${why}`));
      if (lines.length) throw new Error([...new Set(lines)].slice(0, 4).join("\n"));
    });
  Object.assign(choose, { type: "button", onclick: () => picker.click() });
  picker.onchange = () => take([...picker.files]);
  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    zone.classList.remove("over");
    take([...event.dataTransfer.files].slice(0, multiple ? undefined : 1));
  };
  return zone;
}

/** Deletes what is at `route`, and offers the way back. `refresh` runs after each. */
export async function deleteWithUndo(route, what, refresh) {
  const { deleted } = await send("DELETE", route);
  await refresh();
  const undo = async () => {
    await post(at`/api/deleted/${deleted}`);
    await refresh();
    toast(`Restored ${what}.`);
  };
  toast(`Deleted ${what}.`, { action: button("Undo", undo) });
}

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 90) return count(Math.round(seconds), "second");
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? count(minutes, "minute") : count(Math.round(minutes / 6) / 10, "hour");
}
