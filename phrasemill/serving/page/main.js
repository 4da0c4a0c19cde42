// The address holds the view and its fields, so the back button and shared links work.

import { ask, hasToken, setToken } from "./api.js";
import { match } from "./match.js";
import { neighbours } from "./neighbours.js";
import { address, counted, h } from "./parts.js";
import { release } from "./release.js";
import { search } from "./search.js";

const VIEWS = new Map(Object.entries({ neighbours, match, search, release }));
const TYPING_MILLISECONDS = 200;
const HEALTH_MILLISECONDS = 3000;

const $ = (selector, within = document) => within.querySelector(selector);
const sectionOf = (view) => $(`[data-view=${view}]`);
const fieldsOf = (view) => Object.fromEntries(new FormData($("form", sectionOf(view)) ?? undefined));

let server = null; // its health and models, once it has let us in
let current = "neighbours";
let latest = new AbortController();
let typing;

async function run() {
  clearTimeout(typing);
  latest.abort();
  if (!server) return;
  const { signal } = (latest = new AbortController());
  const [status, result] = [".status", ".result"].map((part) => $(part, sectionOf(current)));
  const model = server.models.find(({ id }) => id === $("#model").value);
  const sizes = [counted(model.words, "word"), model.phrases && counted(model.phrases, "phrase"), `${model.dimension} dimensions`];
  $("#facts").textContent = sizes.filter(Boolean).join(" · ");
  status.className = "status";
  status.textContent = "Working…";
  result.setAttribute("aria-busy", "true");
  let shown;
  try {
    const call = (path, body) => ask(path, body, signal);
    shown = await VIEWS.get(current)(fieldsOf(current), { call, model, health: server.health });
  } catch (error) {
    const retry = h("button", { type: "button" }, "Try again");
    retry.addEventListener("click", run);
    shown = { isQuiet: true, status: "", content: h("div.notice.error", { role: "alert" }, h("p", error.message), retry) };
  }
  if (signal.aborted) return;
  const hadFocus = result.contains(document.activeElement);
  status.textContent = shown.status;
  status.classList.toggle("quiet", Boolean(shown.isQuiet));
  result.replaceChildren(shown.content);
  result.setAttribute("aria-busy", "false");
  if (hadFocus) result.focus({ preventScroll: true });
}

function showView() {
  for (const view of VIEWS.keys()) {
    sectionOf(view).hidden = !server || view !== current;
    $(`nav a[href="#${view}"]`).ariaCurrent = view === current ? "page" : null;
  }
}

function followAddress() {
  const [, view, query] = location.hash.match(/^#?(\w*)(\?.*)?/);
  current = VIEWS.has(view) ? view : "neighbours";
  const form = $("form", sectionOf(current));
  // A tab's own link has no fields, and leaves them as they were.
  if (form && (query || !view)) {
    form.reset();
    const given = new URLSearchParams(query);
    for (const field of form.elements) if (given.has(field.name)) field.value = given.get(field.name);
    scrollTo(0, 0);
  }
  showView();
  submit();
}

function submit(event) {
  event?.preventDefault();
  history.replaceState(null, "", address(current, fieldsOf(current)).replace(/\?$/, ""));
  run();
}

function showBadge(text, kind, problems) {
  if ($("#badge").textContent !== text) $("#badge").textContent = text;
  $("#badge").className = kind;
  if ($("#problems").textContent !== problems.join("")) {
    $("#problems").replaceChildren(...problems.map((problem) => h("p.notice", problem)));
  }
}

function lock() {
  server = null;
  showView();
  showBadge("Locked", "degraded", []);
  $("#token-fault").textContent = hasToken() ? "The server did not accept that token." : "";
  $("#unlock").hidden = false;
  $("#token").select();
  $("#token").focus();
}

function enter(health, models) {
  const [isFirst, chosen] = [!server, $("#model").value];
  server = { health, models };
  $("#model").replaceChildren(...models.map(({ id }) => new Option(id, id, false, id === chosen)));
  $("#model").hidden = models.length < 2;
  $("#candidates").placeholder = health.dictionary
    ? `Leave empty for the server's dictionary of ${counted(health.dictionary, "id")}`
    : "";
  $("#unlock").hidden = true;
  showView();
  if (isFirst) $("input, textarea", sectionOf(current))?.focus();
  run();
}

async function checkHealth() {
  try {
    const health = await ask("health", undefined, AbortSignal.timeout(10_000));
    if (!health.models) return lock();
    if (JSON.stringify(health) !== JSON.stringify(server?.health)) enter(health, (await ask("v1/models")).data);
    const parts = [health.models.length < 2 && health.model, health.release && `release ${health.release}`];
    showBadge(parts.filter(Boolean).join(" · "), health.status, health.problems);
  } catch (error) {
    if (error.status === 401) lock();
    else showBadge("Offline", "offline", [error.message]);
  }
}

for (const section of document.querySelectorAll("[data-view]")) {
  $(".result", section).tabIndex = -1;
  section.addEventListener("submit", submit);
  section.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(submit, TYPING_MILLISECONDS);
  });
}
$("#model").addEventListener("change", run);
$("#unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken($("#token").value.trim());
  checkHealth();
});
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    $("input, textarea", sectionOf(current))?.select();
  }
});
setInterval(() => !document.hidden && $("#unlock").hidden && checkHealth(), HEALTH_MILLISECONDS);
followAddress();
checkHealth();
