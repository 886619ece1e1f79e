// Keeps the page current and sends its forms. The server renders everything; this only swaps the children of <main>.

const POLL_EVERY = 1000;
const SETTLE_FOR = 600; // a button that has just appeared or moved takes no click meant for another
const { root, keyCookie } = document.documentElement.dataset;
const main = document.querySelector("#main");
const byId = (id) => document.getElementById(id);

// Cookies go to every port of a host, and this storage does not. See access.py.
const issued = document.cookie.split("; ").find((cookie) => cookie.startsWith(`${keyCookie}=`));
if (issued) {
  localStorage.setItem(keyCookie, issued.split("=")[1]);
  document.cookie = `${keyCookie}=; max-age=0; path=/`;
}

const sources = new WeakMap(); // each block's HTML as the server sent it
let latest = null; // the newest page from the server, until all of it is shown
let pulse = null;
let submissions = 0;
let sending = false;
let aiming = false; // the pointer has moved since it last pressed a button

const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
const buttons = () => [...main.querySelectorAll("[method=post] button")];
const isEdited = (block) => block.matches("[data-edited], :has([data-edited])");

function isInUse(block) {
  const selection = getSelection();
  const pointedAt = aiming && block.querySelector(":is(a, button, summary):hover");
  const selected = !selection.isCollapsed && selection.containsNode(block, true);
  return pointedAt || selected || isEdited(block) || block.querySelector(":focus-visible, .confirm[open]");
}

// Everything down to the last block in use stays as it is. With `force`, only what was typed into stays.
function show(page, force) {
  const old = [...main.children];
  const fresh = [...page.querySelector("#main").children];
  const places = new Set(buttons().map(placeOf));
  const focused = old.findIndex((block) => block.contains(document.activeElement));
  const held = force ? [] : old.slice(0, old.findLastIndex(isInUse) + 1);
  const twinOf = (block) => old.find((each) => (block.id ? each.id === block.id : sources.get(each) === block.outerHTML));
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

  const isBehind = held.some((block, n) => sources.get(block) !== fresh[n]?.outerHTML);
  latest = isBehind ? page : null;
  byId("waiting").hidden = !isBehind;
}

function renewed(block, twin) {
  if (twin && (sources.get(twin) === block.outerHTML || isEdited(twin))) return twin;
  const copy = document.importNode(block, true);
  sources.set(copy, block.outerHTML);
  return copy;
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
  const beat = await fetch(`${root}pulse`);
  if (beat.status === 401 && !isEdited(main)) return location.reload();
  if (!beat.ok) throw new Error(beat.statusText);
  const now = await beat.text();
  const page = now === pulse ? latest : await parse(await fetch(location.href));
  if (sending || before !== submissions) return; // it may be older than what a form has brought since
  if (page) show(page, false);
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

function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (byId("toast").textContent = ""), 4000);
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

async function send(form) {
  const response = await fetch(form.action, {
    method: "POST",
    headers: { "X-Key": localStorage.getItem(keyCookie) ?? "" },
    body: new URLSearchParams(new FormData(form)),
  });
  if (response.status === 401) {
    if (!response.redirected) return signInAgain(form);
    localStorage.removeItem(keyCookie);
    return location.assign(response.url);
  }
  const page = await parse(response);
  if (!response.ok && !response.redirected) {
    return refuse(form, page.querySelector("[role=alert]") ?? alertOf(page.body.textContent));
  }
  delete form.dataset.edited;
  if (response.url !== location.href.split("#")[0]) {
    sessionStorage.setItem("done", form.dataset.done);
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
  for (const block of main.children) sources.set(block, block.outerHTML);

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
    if (sending || event.submitter?.ariaDisabled) return;
    sending = true;
    aiming = false;
    submissions += 1;
    main.ariaBusy = "true";
    await send(event.target).catch(() => toast("The server did not answer. Check whether this took effect."));
    sending = false;
    main.ariaBusy = null;
  });
  byId("waiting").addEventListener("click", () => latest && show(latest, true));

  toast(sessionStorage.getItem("done") ?? "");
  sessionStorage.removeItem("done");
  setTimeout(poll, POLL_EVERY);
}
