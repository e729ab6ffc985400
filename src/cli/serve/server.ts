// `mdpc serve`: JSON-RPC on standard input and output, for the R and Python packages.
import { createHash } from "node:crypto";
import { fileURLToPath } from "node:url";
import {
  type CancellationToken,
  createMessageConnection,
  ResponseError,
} from "vscode-jsonrpc/node";
import { type Diagnostic, fail } from "../../base/diagnostics/diagnostic.js";
import { plainDiagnostic } from "../../base/diagnostics/plain.js";
import { VERSION } from "../../base/values/version.js";
import { reasonOf } from "../../host/files.js";
import { system } from "../../host/system.js";
import {
  answerOf,
  argumentsOf,
  type Call,
  Calls,
  outTableOf,
  type Stamp,
} from "../../library/remote/calls.js";
import { Environments } from "../../library/remote/environments.js";
import { Frames } from "../../library/remote/frames.js";
import { outlineOf } from "../../library/remote/outline.js";
import { optionsOf } from "../../library/run.js";
import type { Context } from "../../tasks/session/context.js";
import { svgOf } from "../../tasks/session/plot.js";
import { failure, isShortfall } from "../outcome.js";
import { describeProgress, QUIET_MS } from "../progress.js";
import { printable, renderDiagnostic } from "../views/diagnostic.js";
import { TEXTS } from "./texts.js";

/** The codes of errors: a fault in the model or the call, and work that was stopped with nothing to show. */
const [FAULT, STOPPED_SHORT] = [1, 3];
/** Bytes go in messages of this size, since no language takes one string of any length. */
const PIECE_BYTES = 3 * 2 ** 18;
/** Kept results are dropped once the process takes this share of the memory that work may use. */
const CROWDED = 0.2;

type Again = Call & { stamp: Stamp };

async function rendered(diagnostics: Diagnostic[]): Promise<string[]> {
  return Promise.all(diagnostics.map((own) => renderDiagnostic(own)));
}

async function refusal(thrown: unknown): Promise<ResponseError<object>> {
  const { diagnostics } = failure(thrown);
  return new ResponseError(
    diagnostics.every(isShortfall) ? STOPPED_SHORT : FAULT,
    (await rendered(diagnostics)).join("\n\n"),
    diagnostics.map(plainDiagnostic),
  );
}

/** What a client must raise, if anything, and what it should warn of. */
async function troubleOf(diagnostics: Diagnostic[], converged = true): Promise<object> {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const isShort = !converged || diagnostics.some(isShortfall);
  if (errors.length === 0 && !isShort) return { warnings: await rendered(diagnostics) };
  const message = (await rendered(diagnostics)).join("\n\n") || "The result has not converged.";
  return { warnings: [], trouble: { code: errors.length > 0 ? FAULT : STOPPED_SHORT, message } };
}

export function serve(): void {
  const connection = createMessageConnection(process.stdin, process.stdout);
  const environments = new Environments();
  const calls = new Calls({
    digest: (parts) =>
      parts
        .reduce((hash, part) => hash.update(`${part.length}:`).update(part), createHash("sha256"))
        .digest("base64"),
    isCrowded: () => process.memoryUsage.rss() > CROWDED * system.host.memory,
  });
  let turn: Promise<unknown> = Promise.resolve();

  function contextFor(token: CancellationToken): Context {
    const began = Date.now();
    return {
      ...system,
      signalName: "an interrupt",
      signal: {
        get aborted() {
          return token.isCancellationRequested;
        },
      },
      onProgress(progress) {
        const seconds = Math.round((Date.now() - began) / 1000);
        if (Date.now() - began >= QUIET_MS)
          void connection.sendNotification("progress", {
            text: `${describeProgress(progress)} (${seconds} s)`,
          });
      },
    };
  }

  /** Requests that may take long go one at a time, each in the working folder that its client had. */
  function inTurn<Given>(
    method: string,
    work: (given: Given, context: Context) => Promise<object>,
  ): void {
    connection.onRequest(method, (given: Given & { folder: string }, token: CancellationToken) => {
      const answer = turn.then(async () => {
        try {
          process.chdir(given.folder);
        } catch (thrown) {
          fail("file", `Cannot work in ${given.folder}: ${reasonOf(thrown)}.`);
        }
        return work(given, contextFor(token));
      });
      return (turn = answer.catch(refusal));
    });
  }

  function atOnce<Given>(method: string, work: (given: Given) => unknown): void {
    connection.onRequest(method, (given: Given) => {
      try {
        return work(given);
      } catch (thrown) {
        return refusal(thrown);
      }
    });
  }

  /** Sends all but the last piece ahead of the answer, and gives that. */
  async function lastPieceOf(parts: Uint8Array[]): Promise<string> {
    let rest = Buffer.concat(parts);
    for (; rest.length > PIECE_BYTES; rest = rest.subarray(PIECE_BYTES))
      await connection.sendNotification("piece", {
        bytes: rest.toString("base64", 0, PIECE_BYTES),
      });
    return rest.toString("base64");
  }

  // From the command's bundle, in dist/bin.
  const examples = fileURLToPath(new URL("../../examples", import.meta.url));
  atOnce("hello", () => ({ version: VERSION, examples }));

  inTurn<Call>("outline", async ({ model }, context) => {
    const { description, parts } = await outlineOf(model, context);
    const frames = new Frames();
    return {
      description,
      frames: { parts: frames.add(parts, true) },
      bytes: await lastPieceOf(frames.bytes),
    };
  });

  inTurn<Call>("run", async (call, context) => {
    const [outcome, stamp] = await calls.run(call, context);
    const frames = new Frames(outcome.definition);
    return {
      ...(await answerOf(call.task, outcome, frames)),
      ...(await troubleOf(outcome.diagnostics, stamp.converged)),
      stamp,
      text: printable(
        await TEXTS[call.task](
          outcome as never,
          optionsOf(call.task, argumentsOf(call)[1]) as never,
        ),
      ),
      bytes: await lastPieceOf(frames.bytes),
    };
  });

  inTurn<Again>("table", async (call, context) => {
    const outcome = await calls.having("table", call, call.stamp, context);
    const frames = new Frames(outcome.definition);
    const table = frames.add(await outTableOf(outcome, context));
    return { frames: { table }, bytes: await lastPieceOf(frames.bytes) };
  });

  inTurn<Again & { format: "svg" | "png" }>("chart", async (call, context) => {
    const { charts } = await calls.having("charts", call, call.stamp, context);
    const svg = await svgOf(charts!, system.charts);
    const image = call.format === "png" ? await system.charts.pngOf(svg) : Buffer.from(svg);
    return { bytes: await lastPieceOf([image]) };
  });

  inTurn<Call>("environment/open", async (call, context) => {
    const { id, result, diagnostics } = await environments.open(call, context);
    return { id, spaces: result, warnings: await rendered(diagnostics) };
  });
  for (const method of ["reset", "step", "allowed", "close"] as const)
    atOnce<{ id: number }>(`environment/${method}`, (given) => environments[method](given));

  connection.onClose(() => process.exit());
  connection.listen();
}
