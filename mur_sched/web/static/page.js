// Sends the page's forms, and asks the server what is new. The server renders everything.

import { showProblems, startEditors } from "./editor.js";
import { fetchPage, fetchWithKey, forgetKey, parse } from "./key.js";
import { isAnswered, isEdited, pending, show, showOutcome, startUpdates, updateCards } from "./updates.js";

const POLL_EVERY = 1000;
const { root, browsersZone } = document.documentElement.dataset;
const main = document.querySelector("#main");
const byId = (id) => document.getElementById(id);

let pulse = null;
let submissions = 0;
let sending = false;

async function refresh() {
  const before = submissions;
  const beat = await fetchWithKey(`${root}pulse`);
  if (beat.status === 401 && !isEdited(main)) return location.reload();
  if (!beat.ok) throw new Error(beat.statusText);
  const now = await beat.text();
  const page = now === pulse ? pending() : await fetchPage(location.href);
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
function toast(text, undoAction = "") {
  const undo = byId("toast").querySelector(".undo");
  byId("toast").firstChild.textContent = text;
  byId("toast").hidden = !text;
  undo.hidden = !undoAction;
  undo.onclick = () => {
    const form = Object.assign(document.createElement("form"), { action: undoAction });
    form.append(Object.assign(document.createElement("input"), { name: "back", value: location.pathname + location.search }));
    form.dataset.done = "Undone.";
    submit(form, undo);
  };
}

// The form keeps what was typed. Each problem goes beside its field, and any other beside the buttons.
function refuse(form, alert) {
  if (!form.isConnected) return toast(alert.textContent);
  toast(""); // an earlier "Saved." is not about this
  form.closest("#main > *").querySelector("[role=alert]")?.remove();
  form.dataset.refused = "";
  const fields = showProblems(form, [...alert.querySelectorAll("[data-field]")]);
  fields[0]?.focus();
  if (!alert.textContent.trim()) return;
  (form.closest(".card, .row, #main > .note") ?? form).append(alert);
  alert.scrollIntoView({ block: "nearest" });
}

async function send(form, button) {
  const card = button?.closest("[data-page]:not(.closed)");
  const response = await fetchWithKey(button?.getAttribute("formaction") ?? form.action, {
    method: "POST",
    body: new URLSearchParams(new FormData(form, button?.form ? button : null)),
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
    return isAnswered(card) ? updateCards(await fetchPage(location.href)) : showOutcome(card);
  }
  if (response.url !== location.href.split("#")[0]) {
    sessionStorage.setItem("toast", JSON.stringify([form.dataset.done ?? "", form.dataset.undo ?? ""]));
    return location.assign(response.url);
  }
  show(page, true, form.closest("#main > *"));
  toast(form.dataset.done ?? "", form.dataset.undo);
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

async function submit(form, button) {
  if (sending || button?.ariaDisabled) return;
  sending = true;
  submissions += 1;
  main.ariaBusy = "true";
  button?.setAttribute("aria-busy", "true");
  await send(form, button).catch(() => toast("The server did not answer. It is safe to try again."));
  button?.removeAttribute("aria-busy");
  sending = false;
  main.ariaBusy = null;
}

// The server shows times in the browser's zone, once it has been told of it.
async function tellZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone === browsersZone) return;
  document.cookie = `mur-browser-zone=${zone}; max-age=31536000; path=/; samesite=lax`;
  if (main && byId("zone-name").textContent !== zone) show(await fetchPage(location.href), true);
}

if (main) {
  startUpdates();
  startEditors(main);
  main.addEventListener("toggle", ({ target }) => {
    if (target.matches(".confirm[open]")) target.querySelector("input:not([type])")?.focus();
  }, true);
  main.addEventListener("submit", (event) => {
    if (event.target.method !== "post") return;
    event.preventDefault();
    submit(event.target, event.submitter);
  });
  byId("toast").querySelector(".dismiss").addEventListener("click", () => toast(""));
  toast(...JSON.parse(sessionStorage.getItem("toast") ?? '[""]'));
  sessionStorage.removeItem("toast");
  setTimeout(poll, POLL_EVERY);
}
tellZone().catch(console.warn);
