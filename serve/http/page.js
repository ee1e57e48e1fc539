// Ids, titles and tags come from users' files, so they reach the page only as text nodes.
"use strict";

const FILTERS = ["with_tags", "without_tags", "candidates", "exclude"];
const SOURCES = {
  popular: "The model has nothing to go on, so these are the most popular items.",
  trending: "The model has nothing to go on, so these are the items that are trending.",
};

const byId = (id) => document.getElementById(id);
const lines = (id) => byId(id).value.split("\n").filter((line) => line.trim() !== "");
const fixed = (value) => value?.toFixed(4);
let model = {};

async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  // Without location's password, which fetch refuses.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, body && { ...post, body: JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

// Returns a function that asks, and shows the reply or the problem unless it has asked again since.
function latestOnly(ask, show) {
  let latest = 0;
  return async () => {
    const turn = ++latest;
    const [reply, problem] = await ask().then((got) => [got], (error) => [null, error.message]);
    if (turn === latest) show(reply, problem);
  };
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function tell(id, text, problem) {
  byId(id).textContent = problem ?? text;
  byId(id).classList.toggle("error", Boolean(problem));
}

// A column is [heading, the cell of a row, whether it is a number]. Empty ones are left out.
function fillTable(id, rows, columns) {
  const used = columns.filter(([, cell]) => rows.some((row, i) => cell(row, i) !== undefined));
  const makeRow = (tag, content) =>
    element("tr", ...used.map((column) => {
      const cell = element(tag, content(column) ?? "");
      cell.classList.toggle("number", Boolean(column[2]));
      cell.dataset.heading = column[0];
      return cell;
    }));
  byId(id).replaceChildren(
    element("thead", makeRow("th", ([heading]) => heading)),
    element("tbody", ...rows.map((row, i) => makeRow("td", ([, cell]) => cell(row, i)))),
  );
}

function addToHistory({ item }) {
  byId("similar").value = "";
  byId("history").value = [...lines("history"), item].join("\n");
  byId("times").value = [...lines("times"), new Date().toISOString()].join("\n");
  recommend();
}

function findSimilar({ item }) {
  byId("similar").value = item;
  recommend();
}

function edit({ item, title, tags, available }) {
  byId("editor").open = true;
  byId("item").value = item;
  byId("title").value = title ?? "";
  byId("tags").value = tags.join("\n");
  byId("available").value = String(available);
  byId("title").focus();
}

// The column of buttons, from {label: what it does with a row}.
function buttons(actions) {
  const cell = (row) =>
    element("span", ...Object.entries(actions).map(([label, act]) =>
      Object.assign(element("button", label), { onclick: () => act(row) })));
  return ["", cell, true];
}

const NAMES = [["Item", (row) => row.item], ["Title", (row) => row.title]];
const ACTIONS = { "Add to history": addToHistory, Similar: findSimilar };

function reasonList({ reasons }) {
  const spell = ({ signal, lift, item, title }) =>
    `${signal} ${lift < 0 ? "" : "+"}${lift.toFixed(2)}${item ? `, from ${title ?? item}` : ""}`;
  if (reasons?.length) return element("ul", ...reasons.map((one) => element("li", spell(one))));
}

function showList({ similar, items, history = [], ...reply }) {
  const notices = [SOURCES[reply.source]];
  if (reply.unknown_items.length) notices.push(`Unknown items: ${reply.unknown_items.join(", ")}.`);
  if (reply.unknown_tags) notices.push(`Unknown tags: ${reply.unknown_tags.join(", ")}.`);
  if (!items.length) notices.push("No item passes the filters.");
  byId("notice").textContent = notices.filter(Boolean).join(" ");
  byId("heading").textContent = similar ? `Similar to ${similar}` : "Recommended";
  byId("model").textContent = `${reply.model}${model.reranked ? "+rerank" : ""}, version ${reply.model_version}`;
  byId("reply-id").textContent = `Reply ${reply.id}`;
  fillTable("items", items, [
    ["Rank", (_, i) => i + 1, true],
    ...NAMES,
    ["Score", (row) => fixed(row.score), true],
    ["Reasons", reasonList],
    buttons(ACTIONS),
  ]);
  fillTable("events", history, [
    ...NAMES,
    ["Initial precision", (row) => fixed(row.initial_precision), true],
    ["Precision", (row) => fixed(row.precision), true],
    ["Gain", (row) => fixed(row.gain), true],
  ]);
  byId("read").hidden = history.length === 0;
  byId("precision-note").hidden = !history.some((row) => "precision" in row);
}

// What both kinds of request take.
function readOptions() {
  const options = { k: byId("k").valueAsNumber };
  for (const name of FILTERS) if (lines(name).length) options[name] = lines(name);
  if (byId("penalty").value) options.popularity_penalty = byId("penalty").valueAsNumber;
  if (byId("catalogue").value) options.catalogue = byId("catalogue").value;
  return options;
}

function readRequest() {
  const request = { ...readOptions(), explain: true };
  if (byId("user").value) request.user = byId("user").value;
  if (!request.user || lines("history").length) request.history = lines("history");
  if (request.history && model.needs_times) request.times = lines("times");
  if (model.needs_now) request.now = byId("now").value || new Date().toISOString();
  if (byId("seen").value) request.seen = byId("seen").value;
  return request;
}

const recommend = latestOnly(
  async () => {
    model = await call("v1/model"); // A reload may have changed what it needs.
    byId("user-field").hidden = !model.has_database;
    byId("editor").hidden = !model.takes_changes;
    byId("times-field").hidden = !model.needs_times;
    byId("now-field").hidden = !model.needs_now;
    byId("penalty").placeholder = model.popularity_penalty;
    const similar = byId("similar").value;
    if (!similar) return call("v1/recommend", readRequest());
    return { similar, ...(await call("v1/similar", { ...readOptions(), item: similar })) };
  },
  (reply, problem) => {
    if (reply) showList(reply);
    byId("result").hidden = !reply;
    byId("error").textContent = problem ?? "";
  },
);

const search = latestOnly(
  async () => {
    const text = byId("search").value.trim();
    return text ? call(`v1/items?search=${encodeURIComponent(text)}`) : null;
  },
  (reply, problem) => {
    tell("search-notice", reply?.items.length === 0 ? "No item matches." : "", problem);
    fillTable("found", reply?.items ?? [], [
      ...NAMES,
      ["Tags", (row) => row.tags.join(", ") || undefined],
      ["Available", (row) => (row.available ? "yes" : "no")],
      buttons(model.takes_changes ? { ...ACTIONS, Change: edit } : ACTIONS),
    ]);
  },
);

const saveItem = latestOnly(
  async () => {
    const change = { item: byId("item").value };
    if (byId("title").value) change.title = byId("title").value;
    if (lines("tags").length) change.tags = lines("tags");
    if (byId("available").value) change.available = byId("available").value === "true";
    await call("v1/items", { items: [change] });
    return change;
  },
  (change, problem) => {
    tell("change-notice", `Saved ${change?.item}.`, problem);
    search();
    recommend();
  },
);

for (const [id, act] of [["form", recommend], ["change", saveItem]])
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
byId("search").oninput = search;
recommend();
