// The images of a request, as they were sent.

import { bitmap } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { counted, t } from "../shell/i18n.js";

/** The newest first. @param {Api.Record} record @param {AbortSignal} signal */
export function imageList({ id, images }, signal) {
  const figures = images.map(({ path, kept }, number) =>
    h(
      "figure",
      { class: "card" },
      h("figcaption", { class: "subject" }, path),
      kept
        ? picture(`/page/records/${id}/images/${number}`, path, signal)
        : h(
            "p",
            { class: "problem" },
            t("Not kept: it shows a secret that was not painted over, or could not be checked."),
          ),
    ),
  );
  const title = counted(images.length, "1 image", "{n} images");
  return images.length > 0 && h("section", { class: "images" }, h("h3", {}, title), figures.reverse());
}

/** @param {string} address @param {string} name @param {AbortSignal} signal */
function picture(address, name, signal) {
  const canvas = h("canvas", { role: "img", "aria-label": name, width: 0, height: 0 });
  bitmap(address, signal).then(
    (image) => {
      [canvas.width, canvas.height] = [image.width, image.height];
      canvas.getContext("2d")?.drawImage(image, 0, 0);
    },
    () => canvas.replaceWith(h("p", { class: "problem" }, t("This could not be loaded"))),
  );
  return canvas;
}
