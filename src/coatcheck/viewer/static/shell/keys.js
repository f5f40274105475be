// `/` searches. `j` and `k` move through the list, as the arrows do while the focus is in it.

export function listenForKeys() {
  addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, select, textarea, dialog")) return;
    const steps = target.closest(".rows") ? { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 } : { j: 1, k: -1 };
    const step = steps[/** @type {"j"} */ (event.key)];
    const rows = [...document.querySelectorAll(".rows a")];
    const next =
      event.key === "/"
        ? document.querySelector("input[type=search]")
        : step && rows[rows.findIndex((row) => row.ariaCurrent) + step];
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
    if (step) next.click();
  });
}
