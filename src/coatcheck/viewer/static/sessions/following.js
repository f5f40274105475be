// The scroll position of a transcript: at the end, which it then follows, or at a step, which stays where it is.

const NEAR_END_PIXELS = 60;

/**
 * It begins where the place says, or else at the marked entry or the end. It keeps the place up to date.
 * @param {HTMLElement} scroller @param {import("./transcript.js").Transcript} transcript @param {string} view
 */
export function keepPosition(scroller, transcript, view) {
  const { place } = transcript;
  let [isPlaced, top] = [false, 0];
  const isAtEnd = () =>
    transcript.hasEnd && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
  const offsetOf = (/** @type {Element} */ step) =>
    step.getBoundingClientRect().top - scroller.getBoundingClientRect().top;

  function noteAnchor() {
    const steps = [...scroller.querySelectorAll(".step")];
    const step = steps.findLast((each) => offsetOf(each) <= 0 && each.checkVisibility()) ?? steps[0];
    if (!(step instanceof HTMLElement)) return;
    const { session = "", step: key = "", seqs = "" } = step.dataset;
    place.position = { session, key, seq: Number.parseInt(seqs, 10) || 0, offset: offsetOf(step), view };
  }

  /** @param {import("./places.js").Anchor} anchor */
  function returnTo({ session, key, seq, offset, view: seenIn }) {
    const find = (/** @type {string} */ which) =>
      scroller.querySelector(`[data-session="${CSS.escape(session)}"]${which}`);
    // A result joins its call once that is loaded.
    const step = find(`[data-step="${CSS.escape(key)}"]`) ?? find(`[data-seqs~="${seq}"]`);
    const distance = step ? offsetOf(step) - (seenIn === view ? offset : Math.max(offset, 0)) : 0;
    if (Math.abs(distance) >= 1) scroller.scrollBy(0, distance);
  }

  function showTarget() {
    const target = scroller.querySelector(".hit") ?? scroller.querySelector(".target");
    target?.scrollIntoView({ block: target.clientHeight < scroller.clientHeight ? "center" : "start" });
    if (target && !place.position) noteAnchor();
  }

  function settle() {
    // In a narrow window it has a size only while it is chosen.
    if (!scroller.clientHeight) return;
    if (!isPlaced) showTarget();
    isPlaced = true;
    if (typeof place.position === "object") returnTo(place.position);
    else scroller.scrollTo(0, scroller.scrollHeight);
    if (isAtEnd()) place.position = "end";
    else if (typeof place.position !== "object") noteAnchor();
    top = scroller.scrollTop;
  }

  const resizing = new ResizeObserver(settle);
  resizing.observe(scroller);
  resizing.observe(transcript.node);
  scroller.addEventListener("scroll", () => {
    const moved = scroller.scrollTop - top;
    top = scroller.scrollTop;
    if (!moved || !scroller.clientHeight) return;
    const isFollowing = place.position === "end";
    if (moved < 0 ? isFollowing && isAtEnd() : isFollowing || isAtEnd()) place.position = "end";
    else noteAnchor();
  });
  // What the reader unfolds or loads must stay where it is.
  scroller.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("summary, button")) noteAnchor();
  });

  return {
    async toStart() {
      await transcript.toStart();
      scroller.scrollTo(0, 0);
      noteAnchor();
      settle();
    },
    async toEnd() {
      await transcript.toEnd();
      place.position = "end";
      settle();
    },
  };
}
