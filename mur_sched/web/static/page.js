// Keeps the page current and sends its forms. The server renders everything; this only swaps the children of <main>.

import { fetchWithKey, forgetKey } from "./key.js";

const POLL_EVERY = 1000;
const SETTLE_FOR = 600; // a button that has just appeared or moved takes no click meant for another
const { root } = document.documentElement.dataset;
const main = document.querySelector("#main");
const byId = (id) => document.getElementById(id);

const sources = new WeakMap(); // each block's HTML as the server sent it
let latest = null; // the newest page from the server, until all of it is shown
let pulse = null;
let submissions = 0;
let sending = false;
let aiming = false; // the pointer has moved since it last pressed a button

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const buttons = () => [...main.querySelectorAll("button")].filter((button) => button.form?.method === "post");
const isCard = (block) => block.matches(".proposal:not(.closed)");
const isAnswered = (block) => block.matches(".answered");
// Each form has a new key every time that the server sends it, which is no change to what it shows.
const sourceOf = (block) => block?.outerHTML.replace(/ name="submission" value="\w+"/g, "");
const isEdited = (block) => block.matches("[data-edited], :has([data-edited])");

function isInUse(block) {
  const selection = getSelection();
  const pointedAt = aiming && block.querySelector(":is(a, button, summary):hover");
  const selected = !selection.isCollapsed && selection.containsNode(block, true);
  return pointedAt || selected || isEdited(block) || block.querySelector(":focus-visible, .confirm[open]");
}

// Everything down to the last proposal or block in use stays where it is. With `force`, only what was typed into stays.
function show(page, force) {
  const old = [...main.children];
  const fresh = [...page.querySelector("#main").children];
  const places = new Set(buttons().map(placeOf));
  const focused = old.findIndex((block) => block.contains(document.activeElement));
  const held = force ? [] : old.slice(0, old.findLastIndex((block) => isCard(block) || isInUse(block)) + 1);
  const twinOf = (block) => old.find((each) => (block.id ? each.id === block.id : sources.get(each) === sourceOf(block)));
  const reached = fresh.findLastIndex((block) => held.includes(twinOf(block))) + 1;
  const wanted = [...held, ...fresh.slice(reached).map((block) => renewed(block, twinOf(block)))];

  for (const block of old) if (!wanted.includes(block)) block.remove();
  wanted.forEach((block, n) => main.children[n] === block || main.insertBefore(block, main.children[n] ?? null));
  for (const button of buttons()) if (!places.has(placeOf(button))) settle(button);
  if (focused >= 0 && !main.contains(document.activeElement)) focus(wanted[focused] ?? main);
  for (const part of document.querySelectorAll("[data-live]")) {
    const { innerHTML } = page.querySelector(`[data-live="${part.dataset.live}"]`);
    if (part.innerHTML !== innerHTML) part.innerHTML = innerHTML;
  }
  document.title = page.title;

  const current = new Set(fresh.map(sourceOf));
  const isBehind = held.some((block) => !isAnswered(block) && !current.has(sources.get(block)));
  latest = isBehind ? page : null;
  byId("waiting").hidden = !isBehind;
}

function renewed(block, twin) {
  if (twin && !isAnswered(twin) && (sources.get(twin) === sourceOf(block) || isEdited(twin))) return twin;
  const copy = document.importNode(block, true);
  sources.set(copy, sourceOf(block));
  return copy;
}

// A proposal's card never moves or changes its size. Once it no longer waits, what happened is laid over it.
async function updateCards(page) {
  for (const card of [...main.children].filter(isCard)) {
    const fresh = page.getElementById(card.id);
    if (fresh?.dataset.state !== card.dataset.state) {
      if (!isAnswered(card)) await showOutcome(card);
    } else if (isAnswered(card)) {
      reopen(card, renewed(fresh));
    } else if (sources.get(card) !== sourceOf(fresh) && !isInUse(card)) {
      updateText(card, fresh);
    }
  }
}

function reopen(card, copy) {
  copy.style.minHeight = `${card.getBoundingClientRect().height}px`;
  card.replaceWith(copy);
}

// The buttons stay the same elements, in the same place. If one were replaced, a tap that had begun on it would be lost.
function updateText(card, fresh) {
  const actions = card.querySelector(".actions");
  const textOf = (block) => [...block.children].filter((child) => !child.matches(".actions"));
  const setText = (children) => {
    for (const child of textOf(card)) child.remove();
    actions.before(...children);
  };
  const old = textOf(card);
  const offset = () => actions.getBoundingClientRect().top - card.getBoundingClientRect().top;
  const place = offset();
  setText(textOf(document.importNode(fresh, true)));
  if (Math.abs(offset() - place) > 1) setText(old);
  else sources.set(card, sourceOf(fresh));
}

async function showOutcome(card) {
  const closed = (await parse(await fetchWithKey(`${card.dataset.page}/outcome`))).getElementById(card.id);
  if (!closed || closed.dataset.state === card.dataset.state) return; // it has only moved to another page of the list
  const actions = card.querySelector(".actions");
  actions.querySelector(".outcome")?.remove();
  const hadFocus = card.contains(document.activeElement);
  for (const control of actions.children) control.inert = true;
  actions.append(document.importNode(closed.querySelector(".outcome"), true));
  card.classList.add("answered");
  if (hadFocus) focus(actions.lastChild);
}

// The keyboard keeps its place, but never lands on a button.
function focus(block) {
  block.tabIndex = -1;
  block.focus({ preventScroll: true });
}

function placeOf(button) {
  const { left, top } = button.getBoundingClientRect();
  return `${button.form.action} ${left} ${top}`;
}

function settle(button) {
  button.ariaDisabled = "true";
  clearTimeout(button.settling);
  button.settling = setTimeout(() => (button.ariaDisabled = null), SETTLE_FOR);
}

async function refresh() {
  const before = submissions;
  const beat = await fetchWithKey(`${root}pulse`);
  if (beat.status === 401 && !isEdited(main)) return location.reload();
  if (!beat.ok) throw new Error(beat.statusText);
  const now = await beat.text();
  const page = now === pulse ? latest : await parse(await fetchWithKey(location.href));
  if (sending || before !== submissions) return; // it may be older than what a form has brought since
  if (page) {
    await updateCards(page);
    show(page, false);
  }
  pulse = now;
}

async function poll() {
  const began = performance.now();
  if (!document.hidden) {
    byId("offline").hidden = await refresh().then(
      () => true,
      () => false,
    );
  }
  setTimeout(poll, Math.max(POLL_EVERY, 3 * (performance.now() - began))); // a slow server is asked less often
}

// It stays until it is dismissed, or the next one takes its place.
function toast(text) {
  byId("toast").firstChild.textContent = text;
  byId("toast").hidden = !text;
}

// The form keeps what was typed, and says beside its buttons what is wrong.
function refuse(form, alert) {
  form.closest("#main > *").querySelector("[role=alert]")?.remove();
  for (const field of form.elements) field.ariaInvalid = null;
  const fields = [...alert.querySelectorAll("[data-field]")].flatMap((line) => form.elements[line.dataset.field] ?? []);
  for (const field of fields) {
    field.ariaInvalid = "true";
    field.closest(".group")?.setAttribute("open", "");
  }
  (form.closest(".card, .row") ?? form).append(alert);
  fields[0]?.focus({ preventScroll: true });
  alert.scrollIntoView({ block: "nearest" });
}

async function send(form, button) {
  const card = button?.closest(".proposal:not(.closed)");
  const response = await fetchWithKey(button?.getAttribute("formaction") ?? form.action, {
    method: "POST",
    body: new URLSearchParams(new FormData(form, button)),
  });
  if (response.status === 401) return signInAgain(form);
  if (new URL(response.url).pathname === `${root}sign-in`) {
    await forgetKey();
    return location.assign(response.url);
  }
  const page = await parse(response);
  if (!response.ok && !response.redirected) {
    if (card && !isAnswered(card)) await showOutcome(card);
    if (card && isAnswered(card) && !button.closest(".outcome")) return toast("That did nothing. The card says why.");
    return refuse(form, page.querySelector("[role=alert]") ?? alertOf(page.body.textContent));
  }
  delete form.dataset.edited;
  if (card && new URL(response.url).pathname === card.dataset.page) {
    const isUndone = isAnswered(card);
    return isUndone ? updateCards(await parse(await fetchWithKey(location.href))) : showOutcome(card);
  }
  if (response.url !== location.href.split("#")[0]) {
    sessionStorage.setItem("done", form.dataset.done ?? "");
    return location.assign(response.url);
  }
  sources.delete(form.closest("#main > *"));
  show(page, true);
  toast(form.dataset.done);
}

function alertOf(...content) {
  const alert = Object.assign(document.createElement("p"), { className: "note bad", role: "alert" });
  alert.append(...content);
  return alert;
}

function signInAgain(form) {
  const link = Object.assign(document.createElement("a"), { href: `${root}sign-in`, target: "_blank" });
  link.append("Sign in again");
  refuse(form, alertOf(link, ", then try this once more."));
}

if (main) {
  for (const block of main.children) sources.set(block, sourceOf(block));

  addEventListener("pointermove", ({ pointerType }) => (aiming = pointerType !== "touch"));
  main.addEventListener("input", ({ target }) => {
    if (target.form.method === "post") target.form.dataset.edited = "";
  });
  main.addEventListener("toggle", ({ target }) => {
    if (target.matches(".confirm[open]")) target.querySelector("input[name=reason]")?.focus();
  }, true);
  main.addEventListener("submit", async (event) => {
    if (event.target.method !== "post") return;
    event.preventDefault();
    const button = event.submitter;
    if (sending || button?.ariaDisabled) return;
    sending = true;
    aiming = false;
    submissions += 1;
    main.ariaBusy = "true";
    button?.setAttribute("aria-busy", "true");
    await send(event.target, button).catch(() => toast("The server did not answer. It is safe to try again."));
    button?.removeAttribute("aria-busy");
    sending = false;
    main.ariaBusy = null;
  });
  byId("waiting").addEventListener("click", () => latest && show(latest, true));

  byId("toast").querySelector("button").addEventListener("click", () => toast(""));
  toast(sessionStorage.getItem("done") ?? "");
  sessionStorage.removeItem("done");
  setTimeout(poll, POLL_EVERY);
}
