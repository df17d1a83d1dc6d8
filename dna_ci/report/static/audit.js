const rows = [...document.querySelectorAll("tbody tr")];
const texts = rows.map((row) => `${row.textContent} ${row.dataset.action}`.toLowerCase());
document.querySelector("input")?.addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/);
  rows.forEach((row, at) => (row.hidden = !words.every((word) => texts[at].includes(word))));
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").textContent = shown.toLocaleString("en");
  document.getElementById("nothing").hidden = shown > 0;
  document.querySelector(".scroll").hidden = shown === 0;
});
