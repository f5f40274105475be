// The gateway of one Pi process: the one that `coatcheck run` provides, or else a child process of its own.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeSync } from "node:fs";
import { createInterface } from "node:readline";

const START_MS = 30_000;
const STOP_MS = 10_000;

export class Gateway {
  #routes;
  #child;
  #ended;
  /** @type {Record<string, string | undefined>} */
  #credentials = {};
  #notices = "";

  constructor(command) {
    this.command = command;
    // Printed last, when Pi has given the terminal back.
    process.once("exit", () => this.#notices && writeSync(2, this.#notices));
  }

  /** Resolves to what relay.js needs. After a failure the next call tries again. */
  routes() {
    this.#routes ??= this.#start().catch((error) => {
      this.#routes = undefined;
      const cause = `requests and tools are blocked, as the gateway did not start: ${error.message}`;
      throw new Error(`coatcheck: ${cause}`, { cause });
    });
    return this.#routes;
  }

  withKey(env) {
    return { ...env, ...this.#credentials };
  }

  async stop() {
    const child = this.#child;
    if (!child) return;
    child.stdin.end();
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_MS);
    await this.#ended;
    clearTimeout(timer);
  }

  async #start() {
    const provided = process.env.COATCHECK_PI_ROUTES;
    if (provided && existsSync(provided)) return JSON.parse(readFileSync(provided, "utf8"));
    if (!this.command) throw new Error("its `coatcheck run` has ended");

    const [installed, ...args] = this.command;
    // After coatcheck has moved, the one on PATH.
    const program = existsSync(installed) ? installed : "coatcheck";
    // Detached, so that Ctrl-C reaches only Pi. The gateway ends when its input closes, however Pi ends.
    const child = spawn(program, args, { detached: true, env: this.#takeEnvironment() });
    this.#child = child;
    let output = "";
    child.stderr.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
    child.stdin.on("error", () => {});
    child.on("error", (error) => {
      output += `cannot run ${program} (${error.code}). Install it again, or go without it once: COATCHECK_BYPASS=1 pi`;
    });
    this.#ended = new Promise((resolve) => child.once("close", resolve));

    const timer = setTimeout(() => child.kill("SIGKILL"), START_MS);
    const firstLine = new Promise((resolve) => createInterface(child.stdout).once("line", resolve));
    const line = await Promise.race([firstLine, this.#ended.then(() => undefined)]);
    clearTimeout(timer);
    if (!line) throw new Error(output.trim().split("\n").at(-1).replace("coatcheck: ", "") || "it gave no reason");

    this.#ended = this.#ended.then(() => {
      this.#routes = undefined;
      this.#notices += output;
    });
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref?.();
    const { routes, env } = JSON.parse(line);
    Object.assign(process.env, env);
    return routes;
  }

  /** The vault's key and the store's URL are for the gateway alone: Pi's tools inherit what stays in the environment. */
  #takeEnvironment() {
    for (const name of ["COATCHECK_KEY", "COATCHECK_STORE_URL"]) {
      if (process.env[name]) this.#credentials[name] ??= process.env[name];
      delete process.env[name];
    }
    return this.withKey(process.env);
  }
}
