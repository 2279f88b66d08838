// @ts-check
// The pages work without this. It keeps them up to date, sends forms without leaving, and adds the keys.
"use strict";

const SAID_FOR_MS = 6000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

// Bringing the page up to date

/**
 * Makes `old` like `next`, and leaves what the reader has opened, typed or focused as it is.
 * @param {ChildNode} old
 * @param {ChildNode} next
 * @param {boolean} isWhole Whether the subject of a review changes too, as it does only after the reader's own action.
 */
function patch(old, next, isWhole) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  const seen = old.getAttribute("data-seen");
  if (seen && !isWhole) {
    byId("changed").hidden = seen === next.getAttribute("data-seen");
    return;
  }
  if (old.isEqualNode(next)) return;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const named = new Map([...old.children].map((child) => [child.id, child]));
  const wanted = new Set([...next.children].map((child) => child.id));
  for (const child of Array.from(old.children)) if (child.id && !wanted.has(child.id)) child.remove();
  let at = old.firstChild;
  for (const child of Array.from(next.childNodes)) {
    const id = child instanceof Element ? child.id : "";
    const twin = id ? named.get(id) : at && isAlike(at, child) ? at : undefined;
    if (twin === at && at) at = at.nextSibling;
    else old.insertBefore(twin ?? child, at);
    if (twin) patch(twin, child, isWhole);
  }
  while (at) {
    const gone = at;
    at = at.nextSibling;
    gone.remove();
  }
}

/** A button never turns into another under the pointer. @param {ChildNode} one @param {ChildNode} other */
function isAlike(one, other) {
  if (one instanceof HTMLButtonElement && other instanceof HTMLButtonElement) return !one.id && one.value === other.value;
  return one.nodeName === other.nodeName && !(one instanceof Element && one.id);
}

/** Updates and forms take turns, so that an older page never covers a newer one. @type {Promise<unknown>} */
let queue = Promise.resolve();
let isUpdateDue = false;

/** @param {() => Promise<unknown>} work */
function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => (byId("offline").hidden = false));
}

/** @param {URL} address @param {boolean} isWhole */
async function show(address, isWhole) {
  const response = await fetch(address);
  if (response.redirected) return location.replace(location.href);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  const page = next.getElementById("page");
  if (!page) throw new Error("not a page of the board");
  if (!response.ok) {
    // The page stays as it is, with whatever has been typed in it.
    byId("problem").textContent = next.querySelector("main p")?.textContent ?? "";
    return;
  }
  const focused = document.activeElement;
  const wasAtEnd = scrollY > 0 && scrollY + innerHeight >= document.body.scrollHeight - 4;
  const isAnother = isWhole && !isHere(address);
  // Nothing that was typed or opened for one subject is meant for the next.
  if (isAnother) byId("subject").remove();
  patch(byId("page"), page, isWhole);
  document.title = next.title;
  byId("offline").hidden = true;
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (wasAtEnd && byId("log")) scrollTo(0, document.body.scrollHeight);
  if (isWhole) say(next.getElementById("said")?.textContent ?? "");
  if (isAnother) {
    history.pushState(null, "", withoutReceipt(address));
    scrollTo(0, 0);
    centreList();
    document.querySelector("h1")?.focus({ preventScroll: true });
  }
}

/** @param {URL} address */
const isHere = (address) => withoutReceipt(address) === withoutReceipt(location.href);

/** A review goes from subject to subject without loading a page, which takes much longer. @param {URL} address */
function isInThisReview(address) {
  const isSamePage = address.origin === location.origin && address.pathname === location.pathname;
  return isSamePage && Boolean(byId("subject")) && ["item", "question"].some((name) => address.searchParams.has(name));
}

function centreList() {
  const current = document.querySelector(".list [aria-current]");
  if (current instanceof HTMLElement) byId("list").scrollTo(0, current.offsetTop - innerHeight / 2);
}

let lastUpdate = performance.now();
let lastUpdateTook = 0;

/** The larger the run, the less often it is asked for, so that watching takes little from its agents. */
function update() {
  if (isUpdateDue || document.hidden) return;
  isUpdateDue = true;
  const rest = Math.min(Math.max(250, 8 * lastUpdateTook), 600);
  const work = async () => {
    isUpdateDue = false;
    const address = new URL(location.href);
    address.searchParams.set("is_update", "true");
    const started = performance.now();
    try {
      await show(address, false);
    } finally {
      lastUpdate = performance.now();
      lastUpdateTook = lastUpdate - started;
    }
  };
  setTimeout(() => inTurn(work), lastUpdate + rest - performance.now());
}

/** @type {EventSource | undefined} */
let events;

/** A browser keeps only six connections to one server, so a tab that is out of sight lets go of its own. */
function listen() {
  events?.close();
  const address = byId("page").dataset.events;
  if (!address || document.hidden) return;
  events = new EventSource(address);
  events.onerror = update;
  events.onmessage = ({ data }) => data === byId("page").dataset.revision && byId("offline").hidden ? undefined : update();
}

// Forms

let forgetting = 0;

/** @param {string} words */
function say(words) {
  byId("said").textContent = words;
  byId("problem").textContent = "";
  clearTimeout(forgetting);
  forgetting = window.setTimeout(() => (byId("said").textContent = ""), SAID_FOR_MS + 30 * words.length);
}

/** The field of a comment on a line, if it holds text that the board does not have yet. */
function unkeptComment() {
  const text = document.querySelector("form.remark textarea");
  return text instanceof HTMLTextAreaElement && text.value.trim() ? text : null;
}

/** A form or the next subject is on its way, and no other form is taken until it has come. */
let isSending = false;

/** @param {SubmitEvent} event */
function send(event) {
  event.preventDefault();
  if (isSending) return;
  const [form, button, draft] = [/** @type {HTMLFormElement} */ (event.target), event.submitter, unkeptComment()];
  if (draft && draft.form !== form) {
    leave(form);
    draft.closest("details")?.setAttribute("open", "");
    draft.focus();
    byId("problem").textContent = "Nothing was done, because you have typed a comment. Keep it or cancel it first.";
    return;
  }
  isSending = true;
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  button?.classList.add("pressed");
  inTurn(async () => {
    let isLeaving = false;
    try {
      const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, headers: { "X-Board-Script": "1" } });
      const answer = await response.text();
      if (!response.ok) {
        say("");
        byId("problem").textContent = answer;
        return update();
      }
      const next = new URL(answer, location.href);
      isLeaving = !isHere(next) && !isInThisReview(next);
      if (isLeaving) return location.assign(next);
      if (!isHere(next)) return await show(next, true);
      const line = currentLine();
      const place = line && placeOf(line);
      leave(form);
      form.reset();
      await show(next, true);
      const again = place && lines().find((other) => JSON.stringify(placeOf(other)) === JSON.stringify(place));
      if (again) goTo(again);
      else if (byId("ways") || byId("working")) scrollTo(0, 0);
    } finally {
      // A key that is pressed while the next page loads is not meant for this one.
      isSending = isLeaving;
      if (!isLeaving) button?.classList.remove("pressed");
    }
  });
}

/** @param {URL | string} address */
function withoutReceipt(address) {
  const url = new URL(address);
  url.searchParams.delete("said");
  url.hash = "";
  return url.href;
}

/** Folds a form away, and keeps what was typed in it. @param {HTMLFormElement} form */
function leave(form) {
  if (form.closest(".diff")) {
    byId("commenting").append(form);
    for (const name of ["code", "removed"]) field(form, name).value = "";
    return currentLine()?.focus();
  }
  const folded = form.closest("details");
  folded?.removeAttribute("open");
  if (folded) folded.querySelector("summary")?.focus();
  else if (document.activeElement instanceof HTMLTextAreaElement) document.activeElement.blur();
}

/** @param {HTMLFormElement} form @param {string} name */
const field = (form, name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

// The lines of a diff

const lines = () => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".diff [data-line]")]);
const currentLine = () => /** @type {HTMLElement | null} */ (document.querySelector(".diff .here"));

/** @param {HTMLElement} line */
function placeOf(line) {
  return {
    file: line.closest("details")?.dataset.path ?? "",
    line: line.dataset.line ?? "",
    removed: line.classList.contains("minus") ? "yes" : "",
    code: [...(line.textContent ?? "")].slice(0, 300).join(""),
  };
}

/** @param {HTMLElement} line */
function goTo(line) {
  currentLine()?.classList.remove("here");
  line.classList.add("here");
  line.closest("details")?.setAttribute("open", "");
  line.tabIndex = -1;
  line.focus({ preventScroll: true });
  line.scrollIntoView({ block: "nearest" });
}

/** @param {number} way @param {string} kind A selector that the line has to match. */
function step(way, kind) {
  const [all, here] = [way > 0 ? lines() : lines().reverse(), currentLine()];
  const next = all.slice(here ? all.indexOf(here) + 1 : 0).find((line) => line.matches(kind));
  if (next) goTo(next);
}

function comment() {
  if (!currentLine()) step(1, ".plus, .minus");
  const [line, form] = [currentLine(), document.querySelector("form.remark")];
  if (!line || !(form instanceof HTMLFormElement)) return;
  for (const [name, value] of Object.entries(placeOf(line))) field(form, name).value = value;
  line.after(form);
  form.scrollIntoView({ block: "nearest" });
  field(form, "text").focus({ preventScroll: true });
}

// Keys and clicks

/** @type {Record<string, () => void>} */
const LINE_KEYS = { n: () => step(1, "*"), p: () => step(-1, "*"), m: () => step(1, ".unheld:not(.unheld + .unheld)"), c: comment };

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const form = target.closest("form");
  if (event.key === "Escape") {
    say("");
    if (form) leave(form);
    return;
  }
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && target.matches("textarea")) {
    return form?.requestSubmit(form.querySelector("button"));
  }
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || localStorage.getItem("no-keys")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((it) => it.getAttribute("data-key") === event.key);
  if (Object.hasOwn(LINE_KEYS, event.key)) LINE_KEYS[event.key]?.();
  // A key that is held down must not accept item after item.
  else if (!(control instanceof HTMLElement) || (event.repeat && !control.matches("a"))) return;
  else if (control.matches("textarea")) control.focus();
  else control.click();
  event.preventDefault();
}

/** A link is left to the browser if that has to open a tab, or to ask about a comment. @param {MouseEvent} event */
function follow(event) {
  const link = /** @type {HTMLElement} */ (event.target).closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || unkeptComment()) return;
  const address = new URL(link.href);
  if (isHere(address) || !isInThisReview(address)) return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  inTurn(() => show(address, true).finally(() => (isSending = false)));
}

/** @param {MouseEvent} event */
function click(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const [line, form, folded] = [target.closest(".commentable [data-line]"), target.closest("form"), target.closest(".more > summary")?.parentElement];
  if (line instanceof HTMLElement && !getSelection()?.toString()) {
    goTo(line);
    comment();
  } else if (form && target.matches(".leave")) {
    leave(form);
    form.reset();
  } else if (folded instanceof HTMLDetailsElement && !folded.open) {
    event.preventDefault();
    folded.open = true;
    /** @type {HTMLElement | null} */ (folded.querySelector("textarea, input:not([type=hidden])"))?.focus();
  } else if (target.id === "problem") {
    say("");
  } else if (target instanceof HTMLInputElement && target.id === "no-keys") {
    localStorage.setItem("no-keys", target.checked ? "yes" : "");
  }
}

document.documentElement.classList.add("scripted");
document.addEventListener("submit", send);
document.addEventListener("keydown", press);
document.addEventListener("click", click);
document.addEventListener("click", follow);
document.addEventListener("visibilitychange", listen);
addEventListener("beforeunload", (event) => !isSending && unkeptComment() && event.preventDefault());
addEventListener("popstate", () => location.reload());
addEventListener("pageshow", () => (isSending = false));
history.replaceState(null, "", withoutReceipt(location.href));
say(byId("said").textContent ?? "");
centreList();
listen();
const noKeys = byId("no-keys");
if (noKeys instanceof HTMLInputElement) noKeys.checked = Boolean(localStorage.getItem("no-keys"));
setInterval(() => {
  const { events, seconds } = byId("page").dataset;
  if (events && performance.now() - lastUpdate > 1000 * Number(seconds) - 500) update();
}, 500);
