// Keeping the end of a transcript in view, until the reader goes elsewhere.

const NEAR_END_PIXELS = 60;

/**
 * It begins at the marked entry, if there is one. Returns a function that goes to the end and follows it again.
 * @param {HTMLElement} scroller @param {HTMLElement} content
 */
export function followEnd(scroller, content) {
  let [isPlaced, isFollowing, top] = [false, true, 0];
  const isAtEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PIXELS;
  const toEnd = () => {
    scroller.scrollTo(0, scroller.scrollHeight);
    [isFollowing, top] = [true, scroller.scrollTop];
  };

  const resizing = new ResizeObserver(() => {
    // In a narrow window it has a size only once it is chosen.
    if (!scroller.clientHeight) return;
    const target = isPlaced ? null : scroller.querySelector(".target");
    isPlaced = true;
    if (target) {
      target.scrollIntoView({ block: target.clientHeight < scroller.clientHeight ? "center" : "start" });
      isFollowing = isAtEnd();
    } else if (isFollowing) toEnd();
    else isFollowing = isAtEnd();
  });
  resizing.observe(scroller);
  resizing.observe(content);
  scroller.addEventListener("scroll", () => {
    const moved = scroller.scrollTop - top;
    top = scroller.scrollTop;
    if (moved < 0) isFollowing &&= isAtEnd();
    else isFollowing ||= isAtEnd();
  });
  // What the reader unfolds or loads must stay where it is.
  scroller.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("summary, button")) isFollowing = false;
  });
  return toEnd;
}
