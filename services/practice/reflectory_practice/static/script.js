// Every page works without this. It saves as one types, and fills in feedback as it arrives.
const SAVE_MS = 400, RETRY_MS = 2000, POLL_MS = 1500;

function autosave(form) {
  const status = form.querySelector("[role=status]");
  const unsaved = new Map();
  let timer = null, saving = false, leaving = null;

  async function save() {
    timer = null;
    if (saving || !unsaved.size) return;
    saving = true; // One at a time, so that an older text never lands on a newer one.
    const sent = new Map(unsaved);
    const body = new URLSearchParams([...sent, ["csrf", form.elements.csrf.value], ["action", "autosave"]]);
    const reply = await fetch(location.pathname, { method: "POST", body, keepalive: true }).catch(() => null);
    saving = false;
    if (reply?.status === 204) {
      for (const [name, text] of sent) if (unsaved.get(name) === text) unsaved.delete(name);
      if (unsaved.size) return save();
      status.textContent = "Saved";
      if (leaving) form.requestSubmit(leaving);
    } else {
      status.textContent = reply && reply.status < 500
        ? "Not saved: you are signed out. Copy your text, then reload."
        : "Not saved yet. Keep this page open: trying again…";
      timer ??= setTimeout(save, RETRY_MS);
    }
  }

  form.addEventListener("input", ({ target }) => {
    leaving = null;
    unsaved.set(target.name, target.value);
    status.textContent = "Saving…";
    timer ??= setTimeout(save, SAVE_MS);
  });
  form.addEventListener("submit", (event) => {
    leaving = event.submitter;
    if (unsaved.size || leaving.dataset.to) event.preventDefault();
    if (unsaved.size) save(); // The form goes once its text is safe.
    else if (leaving.dataset.to) location.href = leaving.dataset.to;
  });
  document.addEventListener("visibilitychange", save);
  addEventListener("beforeunload", (event) => {
    save();
    if (unsaved.size) event.preventDefault();
  });
}

async function fillIn(wait) {
  const awaited = document.querySelectorAll("[data-awaited]");
  if (!awaited.length) return;
  const html = await fetch(location.pathname).then((reply) => reply.text(), () => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const part of awaited) {
    const fresh = page.getElementById(part.id);
    if (fresh && !fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
  setTimeout(fillIn, wait, Math.min(1.3 * wait, 10 * POLL_MS));
}

document.querySelectorAll("form[data-autosave]").forEach(autosave);
for (const form of document.querySelectorAll("form[data-slow]")) {
  form.addEventListener("submit", () => {
    form.querySelector("[role=status]").textContent = "Working on it. This can take a few seconds…";
  });
}
setTimeout(fillIn, POLL_MS, POLL_MS);
