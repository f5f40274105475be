// Marking what was searched for, in the entry where it was found.

const MOST_MARKS = 100;

/** A hit may run over several elements, as in coloured code. @param {HTMLElement} node @param {string} text */
export function markHits(node, text) {
  if (!text) return;
  // The summary of a step repeats its body, which is open.
  const walker = document.createTreeWalker(node.querySelector(".folded") ?? node, NodeFilter.SHOW_TEXT);
  /** @type {{piece: Text, start: number}[]} */
  const pieces = [];
  let whole = "";
  while (walker.nextNode()) {
    const piece = /** @type {Text} */ (walker.currentNode);
    pieces.push({ piece, start: whole.length });
    whole += piece.data;
  }
  // From the last, so that each cut leaves the earlier positions as they are.
  for (const [first, end] of spansOf(whole, text).reverse()) {
    for (const { piece, start } of pieces.filter(({ piece, start }) => start < end && start + piece.length > first)) {
      const range = new Range();
      range.setStart(piece, Math.max(first - start, 0));
      range.setEnd(piece, Math.min(end - start, piece.length));
      range.surroundContents(Object.assign(document.createElement("mark"), { className: "hit" }));
    }
  }
}

/** As the search finds it: in any case, and also as JSON writes it. @param {string} whole @param {string} text */
export function spansOf(whole, text) {
  const forms = [text, JSON.stringify(text).slice(1, -1)].map((form) => form.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&"));
  const spans = [];
  for (const { index, 0: found } of whole.matchAll(new RegExp(forms.join("|"), "giu"))) {
    if (spans.push([index, index + found.length]) === MOST_MARKS) break;
  }
  return spans;
}
