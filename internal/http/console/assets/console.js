// Every page works without this script. It keeps live parts current, and spares forms a full load.

/** @param {Response} response */
async function parse(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Replaces the parts marked data-live, and the menu when its version has changed. */
async function refresh() {
  const response = await fetch(location.href, { headers: { "X-Live": "1" }, redirect: "manual" });
  if (response.type === "opaqueredirect" || response.status === 403) {
    location.reload(); // Signed out, or the role has changed.
    return;
  }
  const page = await parse(response);
  for (const part of document.querySelectorAll("[data-live], #clock")) {
    const next = page.getElementById(part.id);
    const selection = getSelection();
    const inUse = part.matches(":active") || (selection?.type === "Range" && selection.containsNode(part, true));
    if (next && !inUse && next.innerHTML !== part.innerHTML) {
      const scrolled = part.querySelector(".scroller")?.scrollLeft ?? 0;
      const focused = part.querySelector("a:focus")?.getAttribute("href");
      part.replaceChildren(...next.childNodes);
      [...part.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
      part.querySelector(".scroller")?.scrollTo(scrolled, 0);
    }
  }
  const menu = page.getElementById("menu");
  if (menu && menu.dataset.version !== document.getElementById("menu")?.dataset.version) {
    document.getElementById("menu")?.replaceWith(menu);
  }
}

async function keepLive() {
  const part = document.querySelector("[data-live]");
  while (part instanceof HTMLElement) {
    await new Promise((resolve) => setTimeout(resolve, 1000 * Number(part.dataset.every ?? 1)));
    if (!document.hidden) {
      await refresh().catch(() => {}); // The server may be restarting; the next round tries again.
    }
  }
}

/**
 * Adding to a list, or switching a view, redraws the form in place.
 * @param {SubmitEvent} event
 */
async function reshape(event) {
  const { target: form, submitter: button } = event;
  if (!(form instanceof HTMLFormElement && button instanceof HTMLButtonElement)) return;
  if (!/^(add:|remove:|yaml$|form$)/.test(button.value) || form.enctype === "multipart/form-data") return;
  event.preventDefault();
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, button)) body.append(name, String(value));
  form.inert = true; // Whatever was typed or pressed meanwhile would be lost.
  const page = await fetch(form.getAttribute("action") ?? location.href, { method: "POST", body }).then(parse).catch(() => null);
  form.inert = false;
  const main = page?.querySelector("main");
  if (!main?.querySelector("form")) {
    warn(form, main?.querySelector("[role=alert]")?.textContent ?? "The server did not answer. Try again.");
    return;
  }
  document.querySelector("main")?.replaceWith(main);
  const added = main.querySelector("[autofocus]");
  if (added instanceof HTMLElement) added.focus();
}

/**
 * Shows a failure above a form, which keeps what was typed into it.
 * @param {HTMLFormElement} form
 * @param {string} text
 */
function warn(form, text) {
  document.getElementById("warning")?.remove();
  const banner = Object.assign(document.createElement("p"), { id: "warning", className: "banner bad", role: "alert", textContent: text });
  form.prepend(banner);
  banner.scrollIntoView({ block: "center" });
}

/**
 * Offers only the comparisons that the chosen field has.
 * @param {Element} form
 */
function fitFilter(form) {
  const [field, op] = form.querySelectorAll("select");
  const { ops = "", example = "" } = field?.selectedOptions[0]?.dataset ?? {};
  for (const option of op?.options ?? []) option.hidden = option.disabled = !ops.split(" ").includes(option.value);
  if (op?.selectedOptions[0]?.disabled) op.selectedIndex = 0;
  form.querySelector("input[name=value]")?.setAttribute("placeholder", example);
}

/**
 * A click on a row opens it, unless it was on a link or ended a selection.
 * @param {MouseEvent} event
 */
function openRow({ target }) {
  if (!(target instanceof Element) || target.closest("a, button") || getSelection()?.type === "Range") return;
  const link = target.closest("tr")?.querySelector("a.open");
  if (link instanceof HTMLAnchorElement) link.click();
}

for (const form of document.querySelectorAll("[data-filter]")) {
  fitFilter(form);
  form.addEventListener("change", () => fitFilter(form));
}
document.addEventListener("submit", reshape);
document.addEventListener("click", openRow);
keepLive();
