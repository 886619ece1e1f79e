// Shows what the editor's form would save, while it is typed. The server works that out, with the code that fires.

import { fetchPage } from "./key.js";

const PAUSE_IN_TYPING = 200;
const { root } = document.documentElement.dataset;

// Moves each line's text to the field that it names, and returns those fields. A line with no such field is left alone.
export function showProblems(form, lines) {
  for (const old of form.querySelectorAll(".problem")) old.remove();
  for (const field of form.elements) {
    field.ariaInvalid = null;
    field.removeAttribute("aria-describedby");
  }
  for (const line of lines) {
    const field = form.querySelector(`.field [name="${CSS.escape(line.dataset.field)}"]`);
    if (!field) continue;
    const problem = Object.assign(line.querySelector("span"), { className: "problem", id: `problem-of-${field.name}` });
    field.closest(".field").append(problem);
    field.ariaInvalid = "true";
    field.setAttribute("aria-describedby", problem.id);
    for (const group of form.querySelectorAll("details")) group.open ||= group.contains(field);
    line.remove();
  }
  return [...form.querySelectorAll("[aria-invalid]")];
}

async function updatePreview(form, turn) {
  const page = await fetchPage(`${root}preview`, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  if (form.turn !== turn) return; // more was typed meanwhile
  const preview = form.querySelector(".preview");
  preview.replaceChildren(...(page.querySelector("#preview, [role=alert]")?.children ?? []));
  // An empty field is a problem only once saving has been tried.
  const lines = [...page.querySelectorAll("refused" in form.dataset ? "[data-field]" : "[data-field]:not([data-missing])")];
  showProblems(form, lines);
  preview.append(...lines.filter((line) => line.isConnected));
  preview.ariaBusy = null;
}

function requestPreview(form) {
  const turn = (form.turn = (form.turn ?? 0) + 1);
  const preview = form.querySelector(".preview");
  const fail = () => preview.replaceChildren("The server did not answer, so the next times are not known.");
  preview.ariaBusy = "true";
  setTimeout(() => form.turn === turn && updatePreview(form, turn).catch(fail), PAUSE_IN_TYPING);
}

export function startEditors(main) {
  const previewNewForms = () => {
    for (const form of main.querySelectorAll("[data-editor]")) {
      if (!form.turn && !form.closest("details:not([open])")) requestPreview(form);
    }
  };
  main.addEventListener("input", ({ target }) => target.form.matches("[data-editor]") && requestPreview(target.form));
  main.addEventListener("toggle", previewNewForms, true);
  new MutationObserver(previewNewForms).observe(main, { childList: true });
  previewNewForms();
}
