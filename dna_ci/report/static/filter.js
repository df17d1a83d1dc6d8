const search = document.getElementById("search");
const result = document.getElementById("result");
const cases = Array.from(document.querySelectorAll("table.cases tbody tr"), (row) => ({
  row,
  result: row.cells[0].textContent,
  text: Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let shown = 0;
  for (const found of cases) {
    const wanted = !result.value || found.result === result.value;
    found.row.hidden = !(wanted && words.every((word) => found.text.includes(word)));
    if (!found.row.hidden) shown += 1;
  }
  document.getElementById("shown").textContent = `${shown} of ${cases.length}`;
}

search.addEventListener("input", filter);
result.addEventListener("change", filter);
filter();
