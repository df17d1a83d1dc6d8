{
  const drafts = [...document.querySelectorAll(".draft")];
  let current = document.querySelector(".draft[aria-current]");
  const choose = (draft) => {
    if (!draft || !current) return;
    current.ariaCurrent = null;
    (current = draft).ariaCurrent = "true";
  };
  const goTo = (draft) => {
    draft?.focus({ preventScroll: true });
    draft?.scrollIntoView({ block: "nearest" });
  };
  for (const draft of drafts) draft.addEventListener("focusin", () => choose(draft));
  if (current !== drafts[0] && !document.querySelector(".message.bad")) goTo(current);
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    const step = { j: 1, k: -1 }[key];
    if (step) return goTo(drafts[drafts.indexOf(current) + step]);
    // A key that is held down must not decide on drafts that nobody has read.
    if (event.repeat || !/^[aeru]$/.test(key) || document.querySelector("[aria-busy]")) return;
    (key === "u" ? document : current)?.querySelector(`[data-key=${key}] .button`)?.click();
  });
}
