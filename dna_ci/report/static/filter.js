const [list, search, result, tag, shown, more, nothing, clear] = [
  "rows", "search", "result", "tag", "shown", "more", "nothing", "clear",
].map((id) => document.getElementById(id));
const fields = [search, result, tag];
const STEP = 100;
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&#34;": '"', "&#39;": "'", "&nbsp;": "\u00a0" };
// Every row has these, so a word in them would match all.
const FRAME = /<h4>.*?<\/h4>|<p class="remark rerun">.*?<\/p>|<[^>]*>/g;

// A row is laid out already, or waits as the text of a script element.
const rows = Array.from(list.children, (node) => ({ node, keys: node.dataset }));
const waits = (row) => row.node.tagName === "SCRIPT";
let most = STEP;

function textOf(row) {
  row.text ??= (waits(row) ? row.node.text : row.node.outerHTML)
    .replace(FRAME, " ")
    .replace(/&[#\w]+;/g, (entity) => ENTITIES[entity] ?? entity)
    .toLowerCase();
  return row.text;
}

function nodeOf(row) {
  if (waits(row)) row.node = document.createRange().createContextualFragment(row.node.text).firstElementChild;
  return row.node;
}

function matching() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const outcome = result.value;
  const tagged = tag.value && `\n${tag.value}\n`;
  return rows.filter(
    (row) =>
      (!outcome || (outcome === "failures" ? "failure" in row.keys : row.keys.result === outcome)) &&
      (!tagged || `\n${row.keys.tags ?? ""}\n`.includes(tagged)) &&
      words.every((word) => textOf(row).includes(word)),
  );
}

function draw() {
  const found = matching();
  const left = found.length - most;
  const number = (value) => value.toLocaleString("en");
  list.replaceChildren(...found.slice(0, most).map(nodeOf));
  shown.textContent = `${number(found.length)} of ${number(rows.length)}`;
  nothing.hidden = found.length > 0;
  more.hidden = left <= 0;
  more.textContent = left > STEP ? `Show ${STEP} more of the other ${number(left)}` : `Show the other ${left}`;
}

// The filters live in the history's entry, so that Back and a reload bring them back.
function remember() {
  history.replaceState({ values: fields.map((field) => field.value), most }, "");
}

function recall() {
  if (history.state) {
    fields.forEach((field, at) => (field.value = history.state.values[at]));
    most = history.state.most;
  }
  change(most);
}

function change(size) {
  most = size;
  draw();
  remember();
}

fields.forEach((field) => field.addEventListener("input", () => change(STEP)));
more.addEventListener("click", () => {
  change(most + STEP);
  list.children[most - STEP].firstElementChild.focus();
});
clear.addEventListener("click", () => {
  fields.forEach((field) => (field.value = ""));
  change(STEP);
  search.focus();
});
addEventListener("popstate", recall);
recall();
