// Follows the gateway's status file: a line that counts the hidden secrets, and then one for each alert.
import { readFileSync } from "node:fs";

const EVERY_MS = 500;

/** Calls `show(count, alerts, newAlerts)` whenever the file has changed. Returns a function that stops it. */
export function followStatus(file, show) {
  let shown = [];
  const look = () => {
    let lines;
    try {
      lines = readFileSync(file, "utf8").trimEnd().split("\n");
    } catch {
      lines = ["coatcheck: the gateway has ended"];
    }
    if (String(lines) === String(shown)) return;
    const [count, ...alerts] = lines;
    const fresh = alerts.filter((alert) => !shown.includes(alert));
    shown = lines;
    show(count, alerts, fresh);
  };
  const timer = setInterval(look, EVERY_MS);
  timer.unref();
  return () => clearInterval(timer);
}
