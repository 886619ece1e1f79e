// Shows a newer page by swapping the children of <main>, and moves nothing that is about to be tapped.

import { fetchPage } from "./key.js";

const SETTLE_FOR = 600; // a button that has just appeared or moved takes no click meant for another
const main = document.querySelector("#main");
const waiting = document.querySelector("#waiting");

const sources = new WeakMap(); // each block's HTML as the server sent it
let latest = null; // the newest page from the server, until all of it is shown
let aiming = false; // the pointer has moved since it last pressed a button

const buttons = () => [...main.querySelectorAll("button")].filter((button) => button.form?.method === "post");
const isCard = (block) => block.matches(".waits, .answered");
export const isAnswered = (block) => block.matches(".answered");
// Each form has a new key every time that the server sends it, which is no change to what it shows.
const sourceOf = (block) => block?.outerHTML.replace(/ name="submission" value="\w+"/g, "");
export const isEdited = (block) => block.matches("[data-edited], :has([data-edited])");

const hasControlsInView = (block) => block.querySelector("a, button, summary") && block.getBoundingClientRect().top < innerHeight;

function isInUse(block) {
  const selection = getSelection();
  const pointedAt = aiming && block.querySelector(":is(a, button, summary):hover");
  const selected = !selection.isCollapsed && selection.containsNode(block, true);
  return pointedAt || selected || isEdited(block) || block.querySelector(":focus-visible, .confirm[open], .whole[open]");
}

// Everything down to the last card or block in use stays where it is, and a new card never takes the place of a control.
// With `force`, only what was typed into stays. `sent` is the block whose form has just been sent.
export function show(page, force, sent) {
  sources.delete(sent);
  const old = [...main.children];
  const fresh = [...page.querySelector("#main").children];
  const places = new Set(buttons().map(placeOf));
  const focused = old.findIndex((block) => block.contains(document.activeElement));
  const twinOf = (block) => old.find((each) => (block.id ? each.id === block.id : sources.get(each) === sourceOf(block)));
  const newCards = fresh.filter((block) => isCard(block) && !twinOf(block));
  const stays = (block) => isCard(block) || isInUse(block) || (newCards.length && hasControlsInView(block));
  const held = force ? [] : old.slice(0, old.findLastIndex(stays) + 1);
  const reached = fresh.findLastIndex((block) => held.includes(twinOf(block))) + 1;
  const passedOver = fresh.slice(0, reached).filter((block) => !twinOf(block));
  const appended = held.at(-1)?.matches(".waits") ? passedOver.filter(isCard) : [];
  const below = [...appended, ...fresh.slice(reached).filter((block) => !held.includes(twinOf(block)))];
  const wanted = [...held, ...below.map((block) => renewed(block, twinOf(block)))];

  // If the page grew shorter than it is scrolled, what is held would slide down the screen.
  main.style.minHeight = held.length && scrollY ? `${Math.min(main.offsetHeight, innerHeight - main.getBoundingClientRect().top)}px` : "";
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
  const isStale = held.some((block) => !isAnswered(block) && !current.has(sources.get(block)));
  const isBehind = isStale || passedOver.length > appended.length;
  latest = isBehind ? page : null;
  waiting.hidden = !isBehind;
  waiting.textContent = passedOver.some(isCard) && !appended.length ? "Show what needs your answer" : "Show updates";
}

function renewed(block, twin) {
  if (twin && !isAnswered(twin) && (sources.get(twin) === sourceOf(block) || isEdited(twin))) return twin;
  const copy = document.importNode(block, true);
  sources.set(copy, sourceOf(block));
  return copy;
}

// A card never moves or changes its size. Once it no longer waits, what happened is laid over its buttons.
export async function updateCards(page) {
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

export async function showOutcome(card) {
  const page = await fetchPage(`${card.dataset.page}/outcome`);
  const closed = page.getElementById(card.id);
  if (!closed || closed.dataset.state === card.dataset.state) return; // it has only moved to another page of the list
  const actions = card.querySelector(".actions");
  actions.querySelector(".outcome")?.remove();
  const hadFocus = card.contains(document.activeElement);
  for (const control of actions.children) control.inert = true;
  actions.append(document.importNode((page.querySelector("template#outcome")?.content ?? closed).querySelector(".outcome"), true));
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

export const pending = () => latest;

export function startUpdates() {
  for (const block of main.children) sources.set(block, sourceOf(block));
  addEventListener("pointermove", ({ pointerType }) => (aiming = pointerType !== "touch"));
  main.addEventListener("submit", () => (aiming = false));
  main.addEventListener("input", ({ target }) => {
    if (target.form.method === "post") target.form.dataset.edited = "";
  });
  waiting.addEventListener("click", () => latest && show(latest, true));
}
