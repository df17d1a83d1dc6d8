document.querySelector("[aria-invalid], .message.bad[tabindex]")?.focus();
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  // A second click must not publish or add twice.
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) event.preventDefault();
  else form.ariaBusy = "true";
});
addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = null)));
