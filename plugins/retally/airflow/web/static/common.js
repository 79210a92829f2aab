// What the page's parts share. Users' text reaches the page only as text nodes.

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const cell = (...children) => element("td", {}, ...children);
export const numberCell = (text) => element("td", { className: "number" }, text);
export const row = (...cells) => element("tr", {}, ...cells);
export const badge = (tone, text) => element("span", { className: `badge ${tone}` }, text);

export const number = (value) =>
  value?.toLocaleString("en", { maximumSignificantDigits: 15 }) ?? "";
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** The API's times are UTC, as `2026-01-05 09:00:00.123`. */
export const instant = (time) => Date.parse(`${time.replace(" ", "T")}Z`);
export const spelled = (milliseconds) =>
  new Date(milliseconds).toISOString().slice(0, 19).replace("T", " ");

/** Replaces a list's choices, each a value or [value, label], and keeps the chosen one if it can. */
export function offer(select, choices, preferred = select.value) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  select.replaceChildren(...pairs.map(([value, label]) => new Option(label, value)));
  if (pairs.some(([value]) => value === preferred)) select.value = preferred;
}

/** An id beyond 2^53 would lose digits as a number. */
const exactKeys = (name, value, context) =>
  name === "key" && Number.isInteger(value) && !Number.isSafeInteger(value)
    ? (context?.source ?? value)
    : value;

export async function get(path) {
  const response = await fetch(path);
  const text = await response.text();
  if (response.ok) return JSON.parse(text, exactKeys);
  const isJson = response.headers.get("content-type") === "application/json";
  const detail = isJson ? JSON.parse(text).detail : text;
  throw Object.assign(new Error(detail), { status: response.status });
}

/** One card of the page, with a line of text and perhaps a chart. */
export class Panel {
  #latest = 0;

  constructor(id) {
    this.root = document.getElementById(id);
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  say(text, failed = false) {
    this.find(".summary").textContent = text;
    this.find(".summary").classList.toggle("failed", failed);
  }

  /** Shows what `asking` gives, unless something newer has been asked for meanwhile. */
  async load(asking, show, clear) {
    const turn = ++this.#latest;
    this.say("Loading…");
    try {
      const found = await asking;
      if (turn === this.#latest) show(found);
    } catch (error) {
      if (turn !== this.#latest) return;
      clear();
      this.say(error.message, true);
    }
  }
}
