(async () => {
  const job = document.querySelector(".job");
  const [bar, said] = job.children;
  // Cancel loads this page too, and a second load would tell the outcome twice, or lose it.
  let isCancelled = false;
  addEventListener("submit", () => (isCancelled = true));
  for (;;) {
    const state = await fetch(job.dataset.state).then((answer) => answer.json()).catch(() => null);
    if (isCancelled) return;
    if (!state) return (said.textContent = "The server does not answer. Is dna-ci serve still running?");
    if (state.ended) return location.replace(location.href);
    if (state.total) Object.assign(bar, { max: state.total, value: state.done });
    if (said.textContent !== state.said) said.textContent = state.said;
  }
})();
